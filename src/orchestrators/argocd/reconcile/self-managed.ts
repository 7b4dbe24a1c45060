// An Application syncs under its live spec, project and cluster, until it has the new ones. It may even apply those itself.
// Pure.
import { mayBePruned, sparedTooLate, withFirstDeletions } from '../../../gitops/late-sparing.js';
import type { Round } from '../../../gitops/rounds.js';
import type { Intent, Step } from '../../../intent/step.js';
import { once } from '../../../objects/grouping.js';
import { equal } from '../../../objects/json.js';
import { keyOf, keyOfObject, type KubeObject } from '../../../objects/object.js';
import { isSecret } from '../../../objects/secret.js';
import { cascades } from '../application/removal.js';
import { idOf } from '../model/kinds.js';
import { stepsOf, type Scope, type Unit } from '../model/scope.js';
import { projectNameOf } from '../model/specs.js';
import { isOfWorld } from '../model/world.js';
import { sourcesIn } from '../sources/source.js';
import { removalOption } from '../sync/sync.js';
import { automationOf } from '../sync/trigger.js';

export function managesItself(unit: Unit, { home, settings }: Scope): boolean {
  const isOwn = (object: KubeObject): boolean => {
    if (object.kind === 'AppProject') return object.metadata.name === projectNameOf(unit.object);
    return isSecret(object) ? isOfWorld(object, settings) : idOf(object) === unit.id;
  };
  const written = stepsOf(unit).flatMap(({ submitted, live }) => submitted ?? live ?? []);
  return unit.destination === home && written.some(isOwn);
}

/** Whether the `later` steps write nothing, and want nothing else than the `first` sync did. */
export function isStopped(later: readonly Step[], first: Unit): boolean {
  const wanted = new Map(stepsOf(first).map(({ ref, desired }) => [keyOf(ref), desired]));
  return later.every(({ ref, desired, write }) => write.mechanism === 'none' && equal(desired, wanted.get(keyOf(ref))));
}

/** A unit is told from another by identity, so the same one must come out each time. */
const afterFirstSyncs = new WeakMap<Unit, Unit>();

/** The opening round is planned on the live specs, but only for Applications that have children. */
export function afterFirstSync(unit: Unit, [opening]: readonly Round<Unit>[], { live }: Scope): Unit {
  const { id, intent } = unit;
  const first = opening?.units.find((one) => one.id === id)?.intent.steps ?? [];
  const altered = (fields: Partial<Intent>): Unit =>
    once(afterFirstSyncs, unit, () => ({ ...unit, intent: { ...intent, ...fields } }));
  const appliesItself = first.some(({ ref }) => keyOf(ref) === keyOfObject(unit.object));
  if (appliesItself) {
    const isTooLate = sparedTooLate(intent.steps, first).length > 0;
    return isTooLate ? altered({ steps: withFirstDeletions(intent.steps, first) }) : unit;
  }
  const warnings = prunedUnder(live.get(id), unit).map((step) => mayBePruned(step, id));
  return warnings.length > 0 ? altered({ problems: [...(intent.problems ?? []), ...warnings] }) : unit;
}

/** The steps that spare an object which the live Application would prune, from the same sources. */
function prunedUnder(live: KubeObject | undefined, { object, intent, isRemoved }: Unit): Step[] {
  const spared = intent.steps.filter(({ orphan }) => orphan);
  if (spared.length === 0 || isRemoved || live?.kind !== 'Application') return [];
  if (!automationOf(live)?.prune || !equal(sourcesIn(live.spec), sourcesIn(object.spec))) return [];
  return spared.filter((step) => removalOption('Prune', step.live, live) !== 'false');
}

export function deletesOwn({ object }: Unit, { ref, write }: Step): boolean {
  return write.mechanism === 'delete' && keyOf(ref) === keyOfObject(object);
}

/** Whatever it applies is deleted with it, if it has the finalizer. */
export function lastSyncOf(unit: Unit): Unit {
  const lasting = (intent: Intent): Intent => ({
    ...intent,
    steps: intent.steps.filter(({ submitted }) => !submitted),
  });
  if (!cascades(unit.object)) return unit;
  return { ...unit, intent: lasting(unit.intent), waiting: unit.waiting && lasting(unit.waiting) };
}
