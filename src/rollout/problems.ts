// Every check, on one scene.
import type { Problem } from '../plan/types.js';
import { assess, problemsOf } from './assessment.js';
import { lostBackends } from './checks/backends.js';
import { claimsInUse } from './checks/claims-in-use.js';
import { blockedEvictions } from './checks/evictions.js';
import { newIsolation } from './checks/isolation.js';
import { lostScaleTargets } from './checks/scale-targets.js';
import { emptyServices } from './checks/services.js';
import { staleEnvironments } from './checks/stale-environment.js';
import { gathered, type Scene } from './scene.js';
import { subjectsIn } from './subjects.js';

const OTHER_CHECKS = [lostBackends, lostScaleTargets, staleEnvironments, blockedEvictions, newIsolation, claimsInUse];

export async function problemsIn(scene: Scene): Promise<Problem[]> {
  if (scene.changes.length === 0) return [];
  const assessments = subjectsIn(scene).then((subjects) => assess(subjects, scene));
  const problems = await Promise.all([
    assessments.then((all) => all.flatMap(problemsOf)),
    emptyServices(scene, assessments),
    gathered(OTHER_CHECKS, (check) => check(scene)),
  ]);
  return problems.flat();
}
