import type { KubeObject } from '../objects/object.js';
import { ACTIONS, type Change, type Plan } from '../plan/types.js';
import { exactYaml } from './exact-yaml.js';
import { joinLines, noticeLines } from './notices.js';
import type { RenderOptions, YamlState } from './options.js';
import { shownAfter } from './rows/change-rows.js';
import { visible } from './visible.js';
import { outcomeText, targetText } from './wording.js';

/** The complete objects, grouped by operation. Deleted and unchanged ones are a header only, and add no document. */
export function renderYaml(plan: Plan, { yamlState = 'submitted' }: RenderOptions): string {
  const lines = plan.targets.flatMap((target) => [
    ...(plan.targets.length > 1 ? [`# target: ${targetText(target)}`] : []),
    ...ACTIONS.flatMap((action) => target.changes.filter((change) => change.action === action)).flatMap((change) => {
      const object = stateOf(change, yamlState);
      return object ? ['---', headerOf(change), exactYaml(object)] : [headerOf(change)];
    }),
  ]);
  // Notices go last: before the first `---`, some readers would take them for an empty document.
  return joinLines([...lines, ...noticeLines(plan)]);
}

function stateOf(change: Change, state: YamlState): KubeObject | null {
  if (change.action === 'delete' || change.action === 'unchanged') return null;
  if (state === 'predicted') return shownAfter(change) ?? change.before;
  const source = state === 'desired' ? (change.desired ?? change.submitted) : change.submitted;
  // An orphan is sent nothing by some tools, and stays as it is.
  return source ?? shownAfter(change) ?? change.before;
}

/** As kapp writes it: `# update: service/web (v1) namespace: shop`. */
function headerOf({ action, apiVersion, kind, namespace, name, outcome }: Change): string {
  const scope = namespace ? `namespace: ${namespace}` : 'cluster';
  const caveat = outcome === 'applied' ? '' : ` (${outcomeText(outcome)})`;
  return visible(
    `# ${action === 'unchanged' ? 'noop' : action}: ${kind.toLowerCase()}/${name} (${apiVersion}) ${scope}${caveat}`,
  );
}
