import { listAt, stringAt, type JsonObject } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import type { PlannedProfile } from '../../orchestrators/sveltos/targets/plan-member.js';
import { isError } from '../../plan/problems.js';
import { hasChanges, releaseChanges, summarize, willFail } from '../../plan/summary.js';
import type { Target } from '../../plan/types.js';
import type { PackedBody } from './bodies.js';
import { REPORT_FORMAT, type ReportStatus } from './format.js';

type Result = 'Incomplete' | 'WouldFail' | 'Changes' | 'NoChanges';

export interface Timing {
  readonly plannedAt: Date;
  readonly freshForMs: number;
}

export function resultOf(targets: readonly Target[]): Result {
  if (targets.some(({ complete }) => !complete)) return 'Incomplete';
  if (targets.some(willFail)) return 'WouldFail';
  return hasChanges(targets) ? 'Changes' : 'NoChanges';
}

/** What `kubectl get` shows, and where the bodies are. */
export function statusOf(
  planned: PlannedProfile,
  bodies: readonly PackedBody[],
  timing: Timing,
  earlier: KubeObject,
): JsonObject {
  const { targets, profile, inputs } = planned;
  const seconds = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, '');
  const plannedAt = seconds(timing.plannedAt.getTime());
  const stored: ReportStatus = {
    formatVersion: REPORT_FORMAT,
    plannedAt,
    staleAfter: seconds(timing.plannedAt.getTime() + timing.freshForMs),
    profileUid: profile.object.metadata.uid ?? '',
    profileGeneration: Number(profile.object.metadata.generation ?? 0),
    inputs: [...inputs],
    bodies: bodies.map(({ parts, ...body }) => ({
      ...body,
      parts: parts.map(({ name, digest }) => ({ name, digest })),
    })),
  };

  const result = resultOf(targets);
  const error = targets.flatMap(({ problems }) => problems).find(isError);
  // Whoever can read the report need not be able to read its Secrets, so it quotes nothing from them.
  const cause = bodies.some(({ kind }) => kind === 'Secret') ? error?.code : error?.message.slice(0, 1000);
  const condition = (type: string, status: 'True' | 'False' | 'Unknown', message = ''): JsonObject => {
    const same = listAt(earlier, 'status', 'conditions').find(
      (item) => stringAt(item, 'type') === type && stringAt(item, 'status') === status,
    );
    return {
      type,
      status,
      reason: result,
      message,
      lastTransitionTime: stringAt(same, 'lastTransitionTime') ?? plannedAt,
    };
  };
  const complete = result !== 'Incomplete';
  const otherwise = complete ? 'False' : 'Unknown';
  const verdict = (holds: boolean): 'True' | 'False' | 'Unknown' => (holds ? 'True' : otherwise);
  const { actions, drifted, errors, warnings } = summarize(targets);
  const releases = targets.flatMap((target) => target.releases).filter(releaseChanges).length;
  return {
    ...stored,
    result,
    counts: { ...actions, releases, drifted, errors, warnings },
    conditions: [
      condition('Complete', complete ? 'True' : 'False', complete ? '' : cause),
      condition('HasChanges', verdict(hasChanges(targets))),
      condition('WouldFail', verdict(targets.some(willFail)), result === 'WouldFail' ? cause : ''),
    ],
  };
}
