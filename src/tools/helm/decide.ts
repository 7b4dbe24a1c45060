// What Helm sends for each object, as of 3.19 and 4.2. Pure.
import { patchWrite, strategicWrite } from '../../intent/patch-write.js';
import type { Step, Write } from '../../intent/step.js';
import { threeWayMergePatch, throughDoubles, twoWayMergePatch } from '../../merge/merge-patch.js';
import { keyOf, type KubeObject } from '../../objects/object.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { idOf, ownerOf, withOwnership } from './manifest.js';
import type { WriteMethod } from './method.js';
import { takesStrategicPatch, type ReleaseObject } from './observe.js';

export interface ReleaseUpdate {
  readonly method: WriteMethod;
  readonly operation: 'install' | 'upgrade' | 'rollback';
  readonly previous: readonly ReleaseObject[];
  readonly desired: readonly (ReleaseObject & { readonly random?: readonly string[] })[];
  readonly takesOwnership: boolean;
  /** Whether Helm gives up at an object that exists, but is not in the last revision. */
  readonly refusesStrays?: boolean;
  /** The keys of the objects that Helm's records say are in the cluster. */
  readonly deployed: ReadonlySet<string>;
}

export function baseStep({ ref, type, live, source }: ReleaseObject, { release, manager }: WriteMethod): Step {
  const states = { previous: null, desired: null, submitted: null, live };
  return {
    ref,
    type,
    source,
    ...states,
    write: { mechanism: 'none' },
    manager,
    onFailure: 'continue',
    release: idOf(release),
  };
}

export function creation(method: WriteMethod, force: boolean): Pick<Step, 'write' | 'fieldValidation'> {
  return method.serverSide
    ? { write: { mechanism: 'apply', force }, fieldValidation: 'Strict' }
    : { write: { mechanism: 'create' } };
}

/** An install that adopts nothing creates everything, whatever fails. Otherwise Helm goes through its update. */
export function isPlainInstall({ operation, desired }: ReleaseUpdate): boolean {
  return operation === 'install' && desired.every(({ live }) => !live);
}

export function updateSteps(update: ReleaseUpdate): Step[] {
  const { method, previous, desired } = update;
  const recorded = new Map(previous.map(({ ref, object }) => [keyOf(ref), object]));
  const isPlain = isPlainInstall(update);
  const writes = desired.map((item): Step => {
    const states = {
      previous: recorded.get(keyOf(item.ref)) ?? null,
      desired: item.object,
      submitted: withOwnership(item.object, method.release),
    };
    const isExpectedLive = update.deployed.has(keyOf(item.ref)) || undefined;
    const step = { ...baseStep(item, method), ...states, unknown: item.random, isExpectedLive };
    if (!item.live) {
      return {
        ...step,
        ...creation(method, method.forceConflicts && !isPlain),
        onFailure: isPlain ? 'continue' : 'stop',
      };
    }
    const write = writeOver({ ...item, live: item.live }, states, update);
    const isStrict = write.mechanism === 'apply' || (write.mechanism === 'replace' && method.major > 3);
    return {
      ...step,
      write,
      fieldValidation: isStrict ? 'Strict' : undefined,
      onFailure: write.mechanism === 'refuse' && write.problem.code === 'not-in-release' ? 'stop' : 'continue',
    };
  });
  const staying = new Set(desired.map(({ ref }) => keyOf(ref)));
  const removals = previous
    .filter(({ ref }) => !staying.has(keyOf(ref)))
    // On an upgrade the policy is read from the live object, and only the exact word counts.
    .map((item) => removal(item, method, item.live?.metadata.annotations?.[POLICY] === 'keep'));
  return [...writes, ...removals];
}

export const POLICY = 'helm.sh/resource-policy';

export function removal(item: ReleaseObject, method: WriteMethod, isKept: boolean): Step {
  const step = { ...baseStep(item, method), previous: item.object, needsSuccess: true } as const;
  return isKept ? { ...step, orphan: true } : { ...step, write: { mechanism: 'delete' } };
}

type Existing = ReleaseObject & { readonly live: KubeObject };

function writeOver(
  item: Existing,
  { previous, submitted }: { previous: KubeObject | null; submitted: KubeObject },
  update: ReleaseUpdate,
): Write {
  const { method, operation } = update;
  const { ref, live } = item;
  if (!previous && update.refusesStrays) {
    const message = 'it exists, but is not in the last revision, and Helm before 4.2 refuses to roll back over it';
    return {
      mechanism: 'refuse',
      problem: problemOf('not-in-release', message, { object: ref, hint: 'Delete it first.' }),
    };
  }
  if (method.forceReplace) return { mechanism: 'replace' };
  if (method.serverSide) {
    return { mechanism: 'apply', force: method.forceConflicts, adopts: method.migrates ? [method.manager] : undefined };
  }

  // The old manifest gets no injected metadata. For an adopted object, Helm takes the new one for the old.
  const old = previous ?? (operation === 'rollback' ? live : submitted);
  const states = { previous: old, submitted, live };
  if (takesStrategicPatch(item)) return strategicWrite(ref, states, item.schema);
  const isThreeWay = operation === 'install' && update.takesOwnership;
  if (isThreeWay) return patchWrite('merge-patch', threeWayMergePatch(states));
  const [from, to] = method.major === 3 ? [throughDoubles(old), throughDoubles(submitted)] : [old, submitted];
  return patchWrite('merge-patch', twoWayMergePatch(from, to));
}

/** Helm deletes what left the manifest without asking whose it is now. */
export function foreignDeletions(steps: readonly Step[]): Problem[] {
  return steps.flatMap(({ write, live, ref, release }): Problem[] => {
    const owner = live && ownerOf(live);
    if (write.mechanism !== 'delete' || !owner || owner === release) return [];
    const hint = `To keep it, annotate it with ${POLICY}=keep before an upgrade or a rollback.`;
    return [
      problemOf('deletes-foreign-object', `it will be deleted, though the release ${owner} now owns it`, {
        object: ref,
        hint,
      }),
    ];
  });
}
