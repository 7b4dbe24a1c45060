import type { Problem, Target } from './types.js';

export type TargetName = Pick<Target, 'cluster' | 'profile'>;

export function incompleteTarget(name: TargetName, problems: readonly Problem[]): Target {
  return { ...name, complete: false, releases: [], changes: [], drift: [], hooks: [], problems };
}
