// A claim that is deleted while a pod mounts it stays until that pod goes. Its data is lost then, long after the deploy.
import { describeRef, keyOf, type Ref } from '../../objects/object.js';
import { firstAndCount } from '../../objects/text.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { CLAIM, POD } from '../kinds.js';
import { changesOf, gathered, type Scene } from '../scene.js';
import { hasEnded, hasReplicas, owns, workloadsAmong, workloadsIn, type Workload } from '../workload.js';
import { volumeNeeds } from './needs.js';

export function claimsInUse(scene: Scene): Promise<Problem[]> {
  const deleted = changesOf(scene, CLAIM).filter(({ after }) => !after);
  return gathered(deleted, async ({ ref }) => {
    const users = (await usersOf(ref, scene)).map((user) => describeRef(user.ref));
    if (users.length === 0) return [];
    const message = `it is in use by ${firstAndCount(users, 3)}, so it stays only until those pods are gone`;
    return [problemOf('claim-in-use', message, { object: ref, hint: 'Keep the claim, or stop using it first.' })];
  });
}

async function usersOf(claim: Ref, scene: Scene): Promise<Workload[]> {
  const { namespace } = claim;
  const mounts = (workload: Workload): boolean => volumeNeeds(workload).some(({ ref }) => keyOf(ref) === keyOf(claim));
  const workloads = (await workloadsIn(scene.after, namespace)).filter(hasReplicas).filter(mounts);
  if (workloads.length > 0) return workloads;

  // The pods of a StatefulSet mount claims that its template does not name. They stay while it does.
  const leaving = scene.changes.flatMap(({ before, after }) =>
    workloadsAmong([before]).filter((previous) => mounts(previous) || !workloadsAmong([after]).some(hasReplicas)),
  );
  const pods = (await scene.after.list(POD, { namespace })) ?? [];
  const running = pods.filter((pod) => !hasEnded(pod));
  return workloadsAmong(running)
    .filter(mounts)
    .filter(({ object }) => !leaving.some((workload) => owns(workload, object)));
}
