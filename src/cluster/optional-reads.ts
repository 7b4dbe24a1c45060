// Reads that a plan can do without. One that fails is never taken for "none": the plan lists it as unchecked.
import { KplanError } from '../objects/errors.js';
import { compareText, firstAndCount } from '../objects/text.js';
import type { Unchecked } from '../plan/types.js';
import { describeRead, Forbidden } from './forbidden.js';

/** What the read would have checked. Reads that give the same are listed as one. */
export type Purpose = Omit<Unchecked, 'reason'>;

export interface OptionalReads {
  /** Undefined if the read is forbidden. Any other failure throws. */
  ifAllowed<T>(read: Promise<T>, purpose: Purpose): Promise<T | undefined>;
  /** Undefined also if the server cannot serve that kind, as when its conversion webhook is down. */
  ifPossible<T>(read: Promise<T>, purpose: Purpose): Promise<T | undefined>;
  /** Those that have failed so far. */
  unchecked(): Unchecked[];
}

const FAULTS_OF_ONE_KIND = [
  'forbidden',
  'cluster-error',
  'cluster-busy',
  'request-refused',
  'api-unavailable',
  'limit-exceeded',
];
const MOST_NAMED = 3;

export function optionalReads(): OptionalReads {
  const failed = new Map<string, { purpose: Purpose; readonly errors: KplanError[] }>();
  const tolerating =
    (codes: readonly string[]) =>
    async <T>(read: Promise<T>, purpose: Purpose): Promise<T | undefined> => {
      try {
        return await read;
      } catch (error) {
        if (!(error instanceof KplanError) || !codes.includes(error.code)) throw error;
        const earlier = failed.get(purpose.what);
        const gates = [...new Set([...(earlier?.purpose.gates ?? []), ...purpose.gates])].sort(compareText);
        failed.set(purpose.what, { purpose: { ...purpose, gates }, errors: [...(earlier?.errors ?? []), error] });
        return undefined;
      }
    };
  return {
    ifAllowed: tolerating(['forbidden']),
    ifPossible: tolerating(FAULTS_OF_ONE_KIND),
    unchecked: () =>
      [...failed.values()]
        .map(({ purpose: { what, ...rest }, errors }) => ({ what, reason: reasonOf(errors), ...rest }))
        .sort((a, b) => compareText(a.what, b.what)),
  };
}

/** Without the user's name, so that clusters which refuse alike read alike. */
function reasonOf(errors: readonly KplanError[]): string {
  const other = errors.find((error) => !(error instanceof Forbidden));
  if (other) return other.message;
  const reads = errors.flatMap((error) => (error instanceof Forbidden ? error.reads.map(describeRead) : []));
  const distinct = [...new Set(reads)].sort(compareText);
  return `no permission to ${firstAndCount(distinct, MOST_NAMED)}`;
}
