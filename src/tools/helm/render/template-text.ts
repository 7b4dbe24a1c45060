// What can be told about a Go template from its text.

const TOKEN = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'|\/\*[^]*?\*\/|\}\}/g;

/** What stands between each `{{` and its `}}`, comments aside. */
export function actionsIn(text: string): string[] {
  const actions: string[] = [];
  const tokens = new RegExp(TOKEN);
  for (let start = text.indexOf('{{'); start >= 0; start = text.indexOf('{{', tokens.lastIndex)) {
    tokens.lastIndex = start + 2;
    let end = tokens.exec(text);
    while (end && end[0] !== '}}') end = tokens.exec(text);
    const action = text
      .slice(start + 2, end?.index)
      .replace(/^-\s|\s-$/g, '')
      .trim();
    if (!action.startsWith('/*')) actions.push(action);
    if (!end) break;
  }
  return actions;
}

/** What `helm template` gives otherwise than a real run, and ways to reach it that cannot be followed. */
const OUTSIDE = /\b(lookup|tpl|getHostByName|Capabilities|Subcharts|Revision|block)\b|\.Release\b(?!\.)/;
const PASSING_CONTEXT = /\b(include|template)\s+""\s+[.$](?![\w.])/g;
const BARE_DOT = /(?<![\w)$])\.(?!\w)/;
const BARE_ROOT = /\$(?![\w.])/;

/**
 * Whether a template surely reads nothing of the cluster or of the release's history. The root context holds both, so
 * it may be used only to pick a field, or be handed to a named template, which is held to the same rule.
 */
export function isSelfContained(template: string): boolean {
  // For each open block: whether the dot is known not to be the root there.
  const narrowed: boolean[] = [];
  return actionsIn(template).every((action) => {
    const code = action.replace(TOKEN, '""').replace(PASSING_CONTEXT, '');
    const [, isElse, keyword] = /^(else\b)?\s*(if|with|range|define|end)?\b/.exec(code) ?? [];
    if (isElse || keyword === 'end') narrowed.pop();
    const isNarrowed = narrowed.at(-1) ?? false;
    if (keyword !== 'end' && (keyword ?? isElse)) {
      narrowed.push(keyword === 'with' || keyword === 'range' || isNarrowed);
    }
    return !OUTSIDE.test(code) && !BARE_ROOT.test(code) && (isNarrowed || !BARE_DOT.test(code));
  });
}
