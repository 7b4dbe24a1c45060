// An autoscaler without the workload that it scales.
import { firstOfEach } from '../../objects/grouping.js';
import { own, stringAt } from '../../objects/json.js';
import { describeRef, keyOf, keyOfObject, refOf, type KubeObject, type Ref } from '../../objects/object.js';
import type { Problem } from '../../plan/types.js';
import { problemAbout } from '../fault.js';
import { AUTOSCALER, isOneOf, refTo } from '../kinds.js';
import { changesOf, formerSelfOf, gathered, namespacesOf, resultsOf, whyAbsent, type Scene } from '../scene.js';
import { followsChangedOwner } from '../subjects.js';
import { REPLICATED } from '../workload.js';
import { changedOperated, operatedAmong } from './suppliers.js';

export function scaleTargetOf({ spec, metadata }: KubeObject): Ref {
  const target = own(spec, 'scaleTargetRef');
  const kind = { apiVersion: stringAt(target, 'apiVersion') ?? 'apps/v1', kind: stringAt(target, 'kind') ?? '' };
  return refTo(kind, stringAt(target, 'name') ?? '', metadata.namespace);
}

export async function lostScaleTargets(scene: Scene): Promise<Problem[]> {
  const deleted = scene.changes.filter(
    ({ ref, before, after }) =>
      !after && (isOneOf(ref, ...REPLICATED) || operatedAmong([before], undefined).length > 0),
  );
  const keys = new Set(deleted.map(({ ref }) => keyOf(ref)));
  const nearby = await gathered(namespacesOf(deleted), (namespace) => scene.after.list(AUTOSCALER, { namespace }));
  const bereft = nearby.filter((one) => keys.has(keyOf(scaleTargetOf(one))) && !followsChangedOwner(one, scene));
  const edited = resultsOf(changesOf(scene, AUTOSCALER));
  return gathered(firstOfEach([...edited, ...bereft], keyOfObject), (one) => problemsOfAutoscaler(one, scene));
}

async function problemsOfAutoscaler(autoscaler: KubeObject, scene: Scene): Promise<Problem[]> {
  const ref = refOf(autoscaler);
  const target = scaleTargetOf(autoscaler);
  if ((await scene.after.get(target)) !== null) return [];
  const previous = formerSelfOf(autoscaler, scene);
  if (previous && (await scene.before.get(scaleTargetOf(previous))) === null) return [];
  if (changedOperated(scene, ref.namespace) && !(await scene.before.get(target))) return [];
  const fault = {
    code: 'missing-scale-target',
    about: keyOf(target),
    message: `it scales ${describeRef(target)}, ${await whyAbsent(target, scene)}`,
    path: 'spec.scaleTargetRef',
    hint: 'Point it at the workload, or delete it too.',
    lacks: target,
  } as const;
  return [problemAbout(ref, fault, 'now')];
}
