// Reads that the credentials may not make.
import { hasCode, KplanError } from '../objects/errors.js';
import { groupOf } from '../objects/object.js';
import { compareText } from '../objects/text.js';
import type { ResourceType } from './cluster.js';

export interface ForbiddenRead {
  readonly verb: 'get' | 'list';
  readonly type: ResourceType;
  /** Absent for all namespaces, and for a cluster-scoped kind. */
  readonly namespace: string | undefined;
}

export class Forbidden extends KplanError {
  readonly reads: readonly ForbiddenRead[];

  constructor(reads: readonly ForbiddenRead[], { message, hint }: Pick<KplanError, 'message' | 'hint'>) {
    super('forbidden', message, { hint });
    this.reads = reads;
  }
}

/** `list deployments.apps in shop`, in the words of an RBAC rule. */
export function describeRead({ verb, type, namespace }: ForbiddenRead): string {
  const group = groupOf(type.apiVersion);
  const scope = namespace ? ` in ${namespace}` : ' in all namespaces';
  return `${verb} ${type.resource}${group && `.${group}`}${type.namespaced ? scope : ''}`;
}

/** One error that names every kind, so that a role is put right in one go. */
export function allForbidden([first, ...others]: readonly [Forbidden, ...Forbidden[]]): Forbidden {
  const reads = [first, ...others].flatMap((refusal) => refusal.reads);
  const lines = [...new Set(reads.map((read) => `${read.type.kind}: ${describeRead(read)}`))].sort(compareText);
  if (lines.length === 1) return first;
  return new Forbidden(reads, {
    message: [`cannot plan, as ${lines.length} reads are forbidden:`, ...lines.map((line) => `  ${line}`)].join('\n'),
    hint: 'Allow these, or use the cluster-wide read-only role that docs/pull-requests.md describes.',
  });
}

/** As `Promise.all`, but if some of the reads are forbidden, the error names them all. */
export async function allReads<T>(reads: readonly Promise<T>[]): Promise<T[]> {
  const refusals: Forbidden[] = [];
  const noting = (error: unknown): undefined => {
    if (!(error instanceof Forbidden)) throw error;
    refusals.push(error);
  };
  const results = await Promise.all(reads.map((read) => read.catch(noting)));
  const [first, ...others] = refusals;
  if (first) throw allForbidden([first, ...others]);
  return results as T[];
}

/** Undefined if the read is forbidden. Only where there is another way, or no plan depends on it: see `OptionalReads`. */
export async function unlessForbidden<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (hasCode(error, 'forbidden')) return undefined;
    throw error;
  }
}
