import { emptyTarget } from './empty-target.js';
import type { Problem, Target } from './types.js';

export type TargetName = Pick<Target, 'cluster' | 'profile'>;

export function incompleteTarget(name: TargetName, problems: readonly Problem[]): Target {
  return { ...emptyTarget(name), complete: false, problems };
}
