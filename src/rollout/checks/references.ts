// A pod names an object, or a key of one, that will not be there.
import { describeRef, keyOf, type KubeObject, type Ref } from '../../objects/object.js';
import type { Fault, Finding } from '../fault.js';
import { isOneOf, PRIORITY_CLASS, RUNTIME_CLASS, SECRET, SERVICE_ACCOUNT } from '../kinds.js';
import { changesOf, gathered, whyAbsent, type Scene } from '../scene.js';
import { SECRET_MAKERS, secretsMadeBy } from '../secret-makers.js';
import { entriesIn, type Subject } from '../subjects.js';
import { podPath, type Workload } from '../workload.js';
import { needsOf, type Need } from './needs.js';
import { isAlwaysThere, supplyOf } from './suppliers.js';

export function referenceFaults({ workload, isCheckedInFull }: Subject, scene: Scene): Promise<Fault[]> {
  const needs = needsOf(workload).filter(({ ref, isOptional }) => !isOptional && !isAlwaysThere(ref));
  const atStake = isCheckedInFull ? needs : needs.filter(({ ref }) => isTouched(ref, scene));
  return gathered(atStake, (need) => unmet(need, workload, scene));
}

function isTouched(ref: Ref, scene: Scene): boolean {
  if (scene.changeTo(ref)) return true;
  if (!isOneOf(ref, SECRET)) return false;
  const makers = changesOf(scene, ...SECRET_MAKERS).filter((maker) => maker.ref.namespace === ref.namespace);
  return makers.some(({ before }) => secretsMadeBy(before).includes(ref.name));
}

async function unmet(need: Need, workload: Workload, scene: Scene): Promise<Fault[]> {
  const { ref, key } = need;
  const object = await scene.after.get(ref);
  if (object === undefined) return [];
  if (object && (key === undefined || entriesIn(object).has(key))) return [];
  const supply = await supplyOf(need, workload, scene);
  if (supply.isAssured) return [];
  const found = object && key !== undefined ? await missingKey(need, key, object, scene) : await missing(need, scene);
  return [{ code: 'missing-reference', path: podPath(workload, ...need.path), doubt: supply.doubt, ...found }];
}

const TOO_LATE = 'Create it earlier, as a hook of a lower weight, or run this later.';

async function missing({ ref, use }: Need, scene: Scene): Promise<Finding> {
  const isLate = Boolean(await scene.final.get(ref));
  return {
    about: keyOf(ref),
    message: `${use} ${describeRef(ref)}, ${await whyAbsent(ref, scene)}`,
    hint: isLate ? TOO_LATE : `Keep or create the ${ref.kind}, or correct the reference.`,
    lacks: ref,
    ...(isOneOf(ref, SERVICE_ACCOUNT, PRIORITY_CLASS, RUNTIME_CLASS) && { preventsPods: true }),
  };
}

async function missingKey({ ref, use }: Need, key: string, object: KubeObject, scene: Scene): Promise<Finding> {
  const [before, final] = await Promise.all([scene.before.get(ref), scene.final.get(ref)]);
  const isLate = entriesIn(final).has(key);
  const why = isLate ? 'which this command adds only later' : whyKeyAbsent(key, before, object);
  return {
    about: `${keyOf(ref)} ${key}`,
    message: `${use} key ${JSON.stringify(key)} of ${describeRef(ref)}, ${why}`,
    hint: isLate ? TOO_LATE : 'Keep or add the key, or correct the reference.',
  };
}

function whyKeyAbsent(key: string, before: KubeObject | null | undefined, after: KubeObject): string {
  const was = entriesIn(before);
  const is = entriesIn(after);
  if (!was.has(key)) return 'which has no such key';
  const added = [...is.keys()].filter((other) => !was.has(other));
  const removed = [...was.keys()].filter((other) => !is.has(other));
  // Only the names are compared: to match values would tell that two secrets are equal.
  const isRenamed = added.length === 1 && removed.length === 1;
  return isRenamed ? `which this command renames to ${JSON.stringify(added[0])}` : 'which this command removes';
}
