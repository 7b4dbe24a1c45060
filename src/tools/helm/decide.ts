// What Helm sends for each object, as of 3.19 and 4.2. Pure.
import { patchWrite, strategicWrite } from '../../intent/patch-write.js';
import { distinct } from '../../intent/resolve.js';
import { isDeployed, type Decision, type Step, type Write } from '../../intent/step.js';
import { threeWayMergePatch, throughDoubles, twoWayMergePatch } from '../../merge/merge-patch.js';
import type { Schema } from '../../merge/schema.js';
import { groupBy, type Group } from '../../objects/grouping.js';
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
  /** Whether Helm gives up at an object that exists, but is neither in the last revision nor adopted. */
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
  const recorded = byKey(previous);
  const rendered = byKey(desired);
  const isPlain = isPlainInstall(update);
  const writes = desired.map((item): Step => {
    const key = keyOf(item.ref);
    const submitted = withOwnership(item.object, method.release);
    // Of several manifests for one object, Helm patches from the first.
    // For an adopted object, it takes the new manifest for the old.
    const isAdopted = item.live !== null && update.operation !== 'rollback';
    const adopted = isAdopted ? withOwnership((rendered.get(key)?.[0] ?? item).object, method.release) : undefined;
    const old = recorded.get(key)?.[0].object ?? adopted;
    const decideOver = (live: KubeObject | null, schema: Schema | undefined): Decision =>
      live && !isPlain ? updating({ ...item, live, schema }, { old, submitted }, update) : creating(method, isPlain);
    const isRace = isPlain && method.serverSide && (rendered.get(key)?.length ?? 0) > 1;
    return {
      ...baseStep(item, method),
      previous: recorded.get(key)?.at(-1)?.object ?? null,
      desired: item.object,
      submitted,
      unknown: item.random,
      isExpectedLive: update.deployed.has(key) || undefined,
      ...decideOver(item.live, item.schema),
      decideOver: (live, published) => decideOver(live, published?.schema),
      ...(isRace && { unverified: 'Helm sends its manifests at the same time, so any of them may come last' }),
    };
  });
  const dropped = distinct(previous).filter(({ ref }) => !rendered.has(keyOf(ref)));
  return [...writes, ...dropped.map((item) => dropping(item, method))];
}

function byKey<T extends ReleaseObject>(items: readonly T[]): Map<string, Group<T>> {
  return new Map(groupBy(items, ({ ref }) => keyOf(ref)).map((group) => [keyOf(group[0].ref), group]));
}

function creating(method: WriteMethod, isPlain: boolean): Decision {
  return { ...creation(method, method.forceConflicts && !isPlain), onFailure: isPlain ? 'continue' : 'stop' };
}

export const POLICY = 'helm.sh/resource-policy';

/** An object that has left the manifest. Its policy is read from the live object, and only the exact word counts. */
function dropping(item: ReleaseObject, method: WriteMethod): Step {
  const decideOver = (live: KubeObject | null): Decision => removal(live?.metadata.annotations?.[POLICY] === 'keep');
  return {
    ...baseStep(item, method),
    previous: item.object,
    needsSuccess: 'of-writes',
    // Helm 3 only logs a deletion that fails.
    onFailure: method.major === 3 ? 'ignore' : 'continue',
    ...decideOver(item.live),
    decideOver,
  };
}

export function removal(isKept: boolean): Decision {
  return isKept
    ? { write: { mechanism: 'none' }, orphan: true }
    : { write: { mechanism: 'delete' }, orphan: undefined };
}

type Existing = ReleaseObject & { readonly live: KubeObject };

interface Manifests {
  /** What Helm patches from. Undefined for an object that it did not expect to find. */
  readonly old: KubeObject | undefined;
  readonly submitted: KubeObject;
}

function updating(item: Existing, manifests: Manifests, update: ReleaseUpdate): Decision {
  if (!manifests.old && update.refusesStrays) {
    const message =
      'Helm finds it there, though it is not in the revision that Helm starts from, and before 4.2 it gives up at that';
    const hint = 'Delete it first or, if this command creates it, see that it is created only once.';
    const problem = problemOf('not-in-release', message, { object: item.ref, hint });
    return { write: { mechanism: 'refuse', problem }, onFailure: 'stop' };
  }
  const write = writeOver(item, manifests, update);
  const isStrict = write.mechanism === 'apply' || (write.mechanism === 'replace' && update.method.major > 3);
  return { write, fieldValidation: isStrict ? 'Strict' : undefined, onFailure: 'continue' };
}

function writeOver(item: Existing, { old = item.live, submitted }: Manifests, update: ReleaseUpdate): Write {
  const { method, operation } = update;
  const { ref, live } = item;
  if (method.forceReplace) return { mechanism: 'replace' };
  if (method.serverSide) {
    return { mechanism: 'apply', force: method.forceConflicts, adopts: method.migrates ? [method.manager] : undefined };
  }

  // The old manifest gets no injected metadata.
  const states = { previous: old, submitted, live };
  if (takesStrategicPatch(item)) return strategicWrite(ref, states, item.schema);
  const isThreeWay = operation === 'install' && update.takesOwnership;
  if (isThreeWay) return patchWrite('merge-patch', threeWayMergePatch(states));
  const [from, to] = method.major === 3 ? [throughDoubles(old), throughDoubles(submitted)] : [old, submitted];
  return patchWrite('merge-patch', twoWayMergePatch(from, to));
}

/** Helm deletes what left the manifest without asking whose it is now. */
export function foreignDeletions(steps: readonly Step[]): Problem[] {
  return steps.filter(isDeployed).flatMap(({ write, live, ref, release }): Problem[] => {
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
