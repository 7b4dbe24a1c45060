import { stringifyJson } from '../objects/json-text.js';
import type { Plan } from '../plan/types.js';
import { replaceUnseen } from './visible.js';

/** These hold Kubernetes objects or parts of them. Indenting would triple a large definition, so each takes one line. */
const ON_ONE_LINE = new Set(['before', 'after', 'submitted', 'desired', 'live', 'writers', 'expected', 'found']);

export function renderJson(plan: Plan): string {
  const parts: string[] = [];
  const write = (value: unknown, indent: string): void => {
    const all = typeof value === 'object' && value ? Object.entries(value) : [];
    const entries = all.filter(([, item]) => item !== undefined);
    if (entries.length === 0) {
      parts.push(stringifyJson(value));
      return;
    }
    const isList = Array.isArray(value);
    parts.push(isList ? '[' : '{');
    entries.forEach(([key, item], index) => {
      parts.push(index > 0 ? ',' : '', `\n${indent}  `, isList ? '' : `${JSON.stringify(key)}: `);
      if (ON_ONE_LINE.has(key)) parts.push(stringifyJson(item));
      else write(item, `${indent}  `);
    });
    parts.push(`\n${indent}${isList ? ']' : '}'}`);
  };
  write(plan, '');
  return replaceUnseen(`${parts.join('')}\n`);
}
