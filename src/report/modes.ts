// The modes that a plan was made in. Those of a joined plan's targets may differ.
import type { Mode, Plan, Target } from '../plan/types.js';

/** Of the targets that were planned on a cluster. */
export function clusterModesOf({ targets, mode }: Plan): Mode[] {
  const planned = targets.filter(({ cluster, complete }) => cluster !== null && complete);
  return [...new Set(planned.map((target) => target.mode ?? mode))];
}

export function modesOf({ targets, mode }: Plan): Mode[] {
  return [...new Set([mode, ...targets.flatMap((target) => target.mode ?? [])])];
}

/** `, three-way mode`. Empty for the usual one. */
export function modeSuffix(mode: Target['mode']): string {
  return mode === undefined || mode === 'server' ? '' : `, ${mode} mode`;
}
