// How a gate's case or a departure says what it is about.
import type { Ref } from '../objects/object.js';
import type { Target } from './types.js';

/** Only the fields of a ref, since a change, a drift and a hook are refs too. */
export function bareRef({ apiVersion, kind, namespace, name }: Ref): Ref {
  return { apiVersion, kind, ...(namespace && { namespace }), name };
}

interface InTarget {
  readonly cluster?: string;
  readonly profile?: string;
}

/** Leaves out the names that the target lacks. */
export function inTarget({ cluster, profile }: Partial<Pick<Target, 'cluster' | 'profile'>>): InTarget {
  return { ...(cluster && { cluster }), ...(profile && { profile }) };
}
