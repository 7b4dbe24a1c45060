// The formats of helm-diff 3.15.
import picocolors from 'picocolors';
import type { JsonObject } from '../../objects/json.js';
import { stringifyJson } from '../../objects/json-text.js';
import { joinLines } from '../../report/notices.js';
import { hunksOf } from '../../report/rows/hunks.js';
import { replaceUnseen, visible } from '../../report/visible.js';
import type { ChangeType, ReportItem } from './items.js';
import type { HelmDiffOptions } from './options.js';
import { keyText } from './shown-object.js';

const EMPTIED = 'has changed, but diff is empty after suppression.';
const STYLES = {
  ADD: { past: 'has been added:', future: 'to be added.', color: 'green' },
  REMOVE: { past: 'has been removed:', future: 'to be removed.', color: 'red' },
  MODIFY: { past: 'has changed:', future: 'to be changed.', color: 'yellow' },
  OWNERSHIP: { past: 'changed ownership:', future: 'to change ownership.', color: 'magenta' },
  MODIFY_SUPPRESSED: { past: EMPTIED, future: EMPTIED, color: 'blue' },
} as const;

export function diffFormat(items: readonly ReportItem[], { color, context = -1 }: HelmDiffOptions): string {
  const colors = picocolors.createColors(color === true);
  const paints = { '+': colors.green, '-': colors.red, ' ': String };
  const output: string[] = [];
  for (const { identity, type, lines, suppressed } of items) {
    output.push(colors[STYLES[type].color](`${keyText(identity)} ${STYLES[type].past}`));
    if (suppressed) {
      output.push(colors.yellow(`+ Changes suppressed on sensitive content of type ${visible(identity.kind)}`));
      continue;
    }
    let shownUpTo = 0;
    for (const [start, end] of hunksOf(lines, context < 0 ? Infinity : context)) {
      if (start > shownUpTo) output.push('...');
      for (const { sign, text } of lines.slice(start, end)) {
        output.push(sign === ' ' && text === '' ? '' : paints[sign](`${sign} ${text}`));
      }
      shownUpTo = end;
    }
    if (shownUpTo < lines.length) output.push('...');
  }
  return joinLines(output);
}

export function simpleFormat(items: readonly ReportItem[], { color }: HelmDiffOptions): string {
  const colors = picocolors.createColors(color === true);
  const count = (wanted: ChangeType): number => items.filter(({ type }) => type === wanted).length;
  return joinLines([
    ...items.map(({ identity, type }) => colors[STYLES[type].color](`${keyText(identity)} ${STYLES[type].future}`)),
    `Plan: ${count('ADD')} to add, ${count('MODIFY')} to change, ${count('REMOVE')} to destroy, ${count('OWNERSHIP')} to change ownership.`,
  ]);
}

export function jsonFormat(items: readonly ReportItem[]): string {
  const records = items.map(({ identity: { api, kind, namespace, name }, type }) =>
    stringifyJson({ api, kind, namespace, name, change: type }, 2),
  );
  return replaceUnseen(`[${records.join(',')}]\n`);
}

/** The value of `.` in a user's template. */
export function templateData(items: readonly ReportItem[]): JsonObject[] {
  return items.map(({ identity: { api, kind, namespace, name }, type }) => ({
    API: visible(api),
    Kind: visible(kind),
    Namespace: visible(namespace),
    Name: visible(name),
    Change: type,
  }));
}
