import type { Target } from './types.js';

/** A complete target in which nothing happens. */
export function emptyTarget(name: Pick<Target, 'cluster' | 'profile' | 'identity'>): Target {
  return { ...name, complete: true, releases: [], changes: [], drift: [], hooks: [], problems: [] };
}
