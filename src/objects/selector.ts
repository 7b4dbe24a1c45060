import { KplanError } from './errors.js';
import { entriesOf, listAt, own, stringAt, type Json } from './json.js';
import type { StringMap } from './object.js';

export interface Requirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  readonly values: readonly string[];
}
/** All must hold, so an empty selector matches everything. */
export type Selector = readonly Requirement[];

const OPERATORS: Readonly<Record<string, Requirement['operator']>> = {
  '=': 'In',
  '==': 'In',
  in: 'In',
  '!=': 'NotIn',
  notin: 'NotIn',
  '>': 'Gt',
  '<': 'Lt',
};

/** Reads kubectl's `-l` syntax: `app=web,tier in (a,b),!legacy`. */
export function parseSelector(text: string): Selector {
  if (text.trim() === '') return [];
  return text.split(/,(?![^(]*\))/).map((written): Requirement => {
    const term = written.trim();
    const [, not, bare] = /^(!?)\s*([\w./-]+)$/.exec(term) ?? [];
    if (bare) return { key: bare, operator: not ? 'DoesNotExist' : 'Exists', values: [] };
    const [, key, sign = '', values = ''] =
      /^([\w./-]+)\s*(==?|!=|>|<)\s*([\w.-]*)$/.exec(term) ??
      /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/.exec(term) ??
      [];
    const operator = OPERATORS[sign];
    if (key && operator) return { key, operator, values: values.split(',').map((value) => value.trim()) };
    throw new KplanError('invalid-selector', `cannot read ${JSON.stringify(term)} in the label selector`, {
      hint: "Write it like 'app=web,tier in (a,b),!legacy'.",
    });
  });
}

/** Reads a `LabelSelector`: `matchLabels` and `matchExpressions`. */
export function selectorFrom(labelSelector: Json | undefined): Selector {
  for (const expression of listAt(labelSelector, 'matchExpressions')) {
    const operator = stringAt(expression, 'operator');
    if (operator !== 'In' && operator !== 'NotIn' && operator !== 'Exists' && operator !== 'DoesNotExist') {
      throw new KplanError('invalid-selector', `unknown label selector operator ${JSON.stringify(operator)}`, {
        hint: 'Use In, NotIn, Exists or DoesNotExist.',
      });
    }
  }
  return requirementsOf(labelSelector);
}

/** As `selectorFrom`, for one that is the server's to check. An unknown operator matches nothing. */
export function requirementsOf(labelSelector: Json | undefined): Selector {
  const exact = entriesOf(own(labelSelector, 'matchLabels')).map(([key, value]): Requirement => ({
    key,
    operator: 'In',
    values: [String(value)],
  }));
  const expressions = listAt(labelSelector, 'matchExpressions').map((expression): Requirement => ({
    key: stringAt(expression, 'key') ?? '',
    operator: stringAt(expression, 'operator') as Requirement['operator'],
    values: listAt(expression, 'values').map(String),
  }));
  return [...exact, ...expressions];
}

/** The reverse of `parseSelector`. */
export function formatSelector(selector: Selector): string {
  return selector.map(formatRequirement).join(',');
}

function formatRequirement({ key, operator, values }: Requirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (operator === 'NotIn') return `${key} notin (${values.join(',')})`;
  if (operator === 'In') return values.length === 1 ? `${key}=${values[0]}` : `${key} in (${values.join(',')})`;
  return `${key}${operator === 'Gt' ? '>' : '<'}${values[0]}`;
}

export function matchesSelector(selector: Selector, labels: StringMap | undefined): boolean {
  return selector.every(({ key, operator, values }) => {
    const value = stringAt(labels, key);
    if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
    if (operator === 'Gt') return Number(value) > Number(values[0]);
    if (operator === 'Lt') return Number(value) < Number(values[0]);
    if (operator === 'In') return values.includes(value);
    if (operator === 'NotIn') return !values.includes(value);
    return operator === 'Exists';
  });
}
