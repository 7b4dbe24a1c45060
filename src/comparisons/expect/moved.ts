import type { Moved } from '../../plan/types.js';

/** A difference that the source does not explain is put down to the cluster. */
export function movedOf({ source, cluster }: Record<'source' | 'cluster', boolean>): Moved {
  if (source && cluster) return 'both';
  return source ? 'source' : 'cluster';
}
