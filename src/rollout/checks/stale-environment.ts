// A ConfigMap or a Secret changes, and the pods that read it into their environment go on with the old values.
import { firstOfEach } from '../../objects/grouping.js';
import { equal, objectAt } from '../../objects/json.js';
import { describeRef, keyOf } from '../../objects/object.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { CONFIG_MAP, isOneOf, SECRET } from '../kinds.js';
import { changesOf, gathered, namespacesOf, type Scene, type Transition } from '../scene.js';
import { entriesIn, followsChangedOwner } from '../subjects.js';
import { podPath, replicasOf, SERVERS, workloadOf, workloadsAmong, workloadsIn, type Workload } from '../workload.js';
import { environmentNeeds } from './needs.js';

const RESTARTER_MARK = /reloader\.stakater\.com\/|wave\.pusher\.com\//;

/** A key that goes is a fault of its own, where anything needs it. */
function newValuesIn({ before, after }: Transition): string[] {
  const was = entriesIn(before);
  return [...entriesIn(after)].filter(([key, value]) => was.get(key) !== value).map(([key]) => key);
}

export async function staleEnvironments(scene: Scene): Promise<Problem[]> {
  const changed = changesOf(scene, CONFIG_MAP, SECRET).filter(({ before, after }) => before && after);
  const edits = new Map(changed.map((change) => [keyOf(change.ref), newValuesIn(change)]));
  const edited = changed.filter(({ ref }) => edits.get(keyOf(ref))?.length);
  if (edited.length === 0) return [];

  const nearby = await gathered(namespacesOf(edited), (namespace) => workloadsIn(scene.after, namespace));
  const deployed = workloadsAmong(scene.deployed).filter(({ ref }) => isOneOf(ref, ...SERVERS));
  const workloads = firstOfEach([...deployed, ...nearby], ({ ref }) => keyOf(ref));
  return workloads
    .filter((workload) => keepsItsPods(workload, scene))
    .flatMap((workload) => {
      const stale = environmentNeeds(workload).filter(({ ref, key }) =>
        edits.get(keyOf(ref))?.some((changedKey) => key === undefined || key === changedKey),
      );
      return firstOfEach(stale, ({ ref }) => keyOf(ref)).map(({ ref, path }) =>
        problemOf(
          'config-not-reloaded',
          `${describeRef(ref)} changes, but nothing restarts the pods, which read it into their environment only as they start`,
          {
            object: workload.ref,
            path: podPath(workload, ...path),
            hint: "Put a checksum of it in an annotation of the pods' template, or run kubectl rollout restart afterwards.",
          },
        ),
      );
    });
}

function keepsItsPods(workload: Workload, scene: Scene): boolean {
  const { ref, object, template } = workload;
  const change = scene.changeTo(ref);
  const previous = change ? workloadOf(change.before) : workload;
  if (!previous || change?.isReplaced || !equal(previous.template, template)) return false;
  const marks = [object, template].flatMap((holder) => Object.keys(objectAt(holder, 'metadata', 'annotations')));
  const isRestarted = marks.some((mark) => RESTARTER_MARK.test(mark)) || followsChangedOwner(object, scene);
  return replicasOf(previous) > 0 && replicasOf(workload) > 0 && !isRestarted;
}
