// What the checks of this folder have in common.
import { getIn, isList, type Json, type Key, type Place } from '../../objects/json.js';

/** Something that the API server's validation refuses. */
export interface Fault {
  readonly keys: Place;
  /** Follows the field's path: "must be at least 1". */
  readonly message: string;
  /** The server's settings, or admission, may let it pass. */
  readonly isDoubtful?: true;
}

/** A value, and where in its object it is. */
export interface Field {
  readonly value: Json | undefined;
  readonly keys: Place;
}

export function at({ value, keys }: Field, ...below: readonly Key[]): Field {
  return { value: getIn(value, below), keys: [...keys, ...below] };
}

export function itemsAt(field: Field, ...below: readonly Key[]): Field[] {
  const list = at(field, ...below);
  return isList(list.value) ? list.value.map((_, index) => at(list, index)) : [];
}

export function faultIf(isFaulty: unknown, { keys }: Field, message: string): Fault[] {
  return isFaulty ? [{ keys, message }] : [];
}

export function doubtful(faults: readonly Fault[]): Fault[] {
  return faults.map((fault) => ({ ...fault, isDoubtful: true }));
}

export function required(field: Field): Fault[] {
  const { value } = field;
  return faultIf(value == null || value === '' || (isList(value) && value.length === 0), field, 'is required');
}

export function within(field: Field, least: number, most = Infinity): Fault[] {
  const { value } = field;
  const bounds = most === Infinity ? `at least ${least}` : `between ${least} and ${most}`;
  return faultIf(
    typeof value === 'number' && (value < least || value > most),
    field,
    `must be ${bounds}, not ${String(value)}`,
  );
}

export const HIGHEST_PORT = 65_535;

/** Each of the fields that repeats the value of an earlier one. */
export function repeats(fields: readonly Field[]): Fault[] {
  const seen = new Set<Json | undefined>();
  return fields.flatMap((field) => {
    const isRepeat = !!field.value && seen.has(field.value);
    seen.add(field.value);
    return faultIf(isRepeat, field, `repeats ${JSON.stringify(String(field.value))}`);
  });
}

/** A form that a name must have. */
export interface NameSyntax {
  readonly pattern: RegExp;
  readonly longest: number;
  readonly description: string;
}

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const WORD = '[A-Za-z0-9]([-\\w.]*[A-Za-z0-9])?';
const LOWER_CASE = 'lower-case letters, digits and dashes';

export const NAME_SYNTAXES = {
  dnsLabel: { pattern: new RegExp(`^${LABEL}$`), longest: 63, description: LOWER_CASE },
  subdomain: {
    pattern: new RegExp(`^${LABEL}(\\.${LABEL})*$`),
    longest: 253,
    description: 'lower-case letters, digits, dashes and dots',
  },
  portName: {
    pattern: new RegExp(`^(?!.*--)(?=.*[a-z])${LABEL}$`),
    longest: 15,
    description: `${LOWER_CASE}, with a letter`,
  },
  labelValue: {
    pattern: new RegExp(`^${WORD}$`),
    longest: 63,
    description: 'letters and digits, with - _ . between them',
  },
  labelKey: {
    pattern: new RegExp(`^(${LABEL}(\\.${LABEL})*/)?(?=.{1,63}$)${WORD}$`),
    longest: 317,
    description: 'a name of up to 63 letters, digits and - _ . after any domain and slash',
  },
  dataKey: { pattern: /^(?!\.\.|\.$)[-\w.]+$/, longest: 253, description: 'letters, digits and - _ .' },
} as const satisfies Record<string, NameSyntax>;

/** An empty text passes: whether one is required is another check. */
export function inSyntax(field: Field, { pattern, longest, description }: NameSyntax): Fault[] {
  const { value } = field;
  if (typeof value !== 'string' || value === '') return [];
  if (value.length > longest) return faultIf(true, field, `must be at most ${longest} characters`);
  return faultIf(!pattern.test(value), field, `must be ${description}`);
}
