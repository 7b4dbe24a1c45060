import { readText } from '../host/files.js';
import type { Host } from '../host/host.js';
import type { Json } from '../objects/json.js';
import { renderTemplate } from '../sources/go-template/render.js';
import { tokenize } from '../sources/go-template/tokens.js';

/** Runs the user's Go template, HELM_DIFF_TPL, through the real engine. */
export async function renderReportTemplate(file: string, data: Json, host: Host): Promise<string> {
  const text = withOwnLast(await readText(file, host));
  return `${await renderTemplate({ text, data, source: file }, host)}\n`;
}

/**
 * helm-diff's `last INDEX LIST` asks whether the index is the list's last. Sprig has another function of that name, so
 * each call is rewritten to put its two arguments in a list, and to compare them with Sprig's functions.
 */
function withOwnLast(template: string): string {
  const ending = ') (eq (add1 (first $kplanLast)) (len (last $kplanLast)))';
  let text = '';
  let depth = 0;
  const openAt: number[] = [];
  for (const token of tokenize(template)) {
    const endsCommand =
      token.kind === 'close' || (token.kind === 'other' && (token.text === ')' || token.text === '|'));
    if (endsCommand && openAt.at(-1) === depth) {
      openAt.pop();
      text += ending;
    }
    if (token.kind === 'other' && token.text === '(') depth++;
    if (token.kind === 'other' && token.text === ')') depth--;
    const isCall = token.kind === 'word' && token.text === 'last';
    if (isCall) openAt.push(depth);
    text += isCall ? 'and ($kplanLast := list' : token.text;
  }
  return text;
}
