// Follows the merge from parent to child, until nothing further changes what Argo CD's objects say.
import { areAlike, lockOutsIn, unsettled, type Round } from '../../../gitops/rounds.js';
import { isDeployed, type Step } from '../../../intent/step.js';
import { LIMITS } from '../../../objects/limits.js';
import { describeRef, keyOf, type KubeObject } from '../../../objects/object.js';
import { estimate } from '../../../predict/estimate.js';
import { isNamed, isReached } from '../application/reach.js';
import { removedApplication } from '../application/removal.js';
import { applicationUnit } from '../application/unit.js';
import { idOf, isArgoKind } from '../model/kinds.js';
import { stepsOf, type Scope, type Unit } from '../model/scope.js';
import { projectNameOf } from '../model/specs.js';
import { isOfWorld, substanceOf, worldOf, type World, type Writes } from '../model/world.js';
import { isSetReached, removedSet, setUnit } from '../sets/unit.js';
import { listedBy } from '../sync/observe.js';
import { afterFirstSync, deletesOwn, isStopped, lastSyncOf, managesItself } from './self-managed.js';

interface Settling {
  /** As if every sync that waits had been made. */
  readonly includesWaiting: boolean;
  /** The steps that do not take effect, as `stepKeyOf` names them. A child of one keeps its live spec. */
  readonly setbacks: ReadonlySet<string>;
  /** Those that are known to make one last sync. */
  readonly lockedOut?: readonly Unit[];
}

interface Settled {
  readonly units: Unit[];
  /** Those of them that make one last sync. */
  readonly lockedOut: readonly Unit[];
}

export function stepKeyOf(unit: string | undefined, { ref }: Step): string {
  return `${unit} ${keyOf(ref)}`;
}

export async function settle(settling: Settling, scope: Scope): Promise<Settled> {
  let writes: Writes = new Map();
  // One that prunes itself is gone from the next round, though its sync has happened.
  const selfPruning = new Map<string, Unit>();
  const lockedOut = new Map(settling.lockedOut?.map((unit) => [unit.id, unit]));
  const rounds: Round<Unit>[] = [];
  const parents = new Set([...scope.live.values()].filter(isParent).map(idOf));
  const conduct = {
    managesItself: (unit: Unit): boolean => managesItself(unit, scope),
    isStopped: (later: Unit, first: Unit): boolean => isStopped(stepsOf(later, settling.includesWaiting), first),
  };
  let plansLeaves = false;
  while (rounds.length < LIMITS.mergeRounds) {
    const world = worldOf(scope.live, writes, scope.settings);
    const isDue = (object: KubeObject): boolean => plansLeaves || parents.has(idOf(object));
    const found = (await unitsIn(world, isDue, scope))
      .filter(({ id }) => !lockedOut.has(id))
      .map((unit) => afterFirstSync(unit, rounds, scope));
    const units = [...new Set([...found, ...selfPruning.values(), ...lockedOut.values()])];
    for (const unit of units.filter(({ id }) => !selfPruning.has(id))) {
      if (stepsOf(unit).some((step) => deletesOwn(unit, step))) selfPruning.set(unit.id, lastSyncOf(unit));
    }
    const written = await writesOf(units, settling, scope);
    const isSettled = areAlike(written, writes);
    if (isSettled && plansLeaves) return { units, lockedOut: [...lockedOut.values()] };
    rounds.push({ given: writes, units });
    for (const unit of lockOutsIn(rounds, written, conduct)) lockedOut.set(unit.id, unit);
    // Applications with no children wait until now, or each would be rendered with a spec that its parent then changes.
    plansLeaves ||= isSettled;
    writes = written;
  }
  throw unsettled('Argo CD', rounds);
}

function isParent(live: KubeObject): boolean {
  return listedBy(live).some(({ ref }) => isArgoKind(ref));
}

async function unitsIn(world: World, isDue: (application: KubeObject) => boolean, scope: Scope): Promise<Unit[]> {
  const { once, named, live } = scope;
  const secrets = world.all('Secret').map(substanceOf);
  const projectOf = (object: KubeObject): KubeObject | undefined => world.project(projectNameOf(object));
  const mayLeadToNamed = (object: KubeObject): boolean =>
    named.length === 0 || isNamed(object, named) || world.isMoved(object) || isParent(live.get(idOf(object)) ?? object);
  const applications = world.all('Application').filter(isDue).filter(mayLeadToNamed);
  const inApplications = applications.map(async (object) => {
    if (!(await isReached(object, world, scope))) return [];
    const key = [
      idOf(object),
      substanceOf(object),
      substanceOf(projectOf(object)),
      secrets.length,
      world.termsFor(object),
    ];
    return [await once(key, () => applicationUnit(object, world, scope))];
  });
  const projects = world.all('AppProject').map(idOf);
  const sets = world.all('ApplicationSet').filter((set) => isSetReached(set, world, scope));
  scope.host.progress({ activity: 'Rendering Applications' });
  const others = [
    ...world.removed('ApplicationSet').map((set) => once(['remove', idOf(set)], async () => removedSet(set, scope))),
    ...sets.map((set) => once([idOf(set), substanceOf(set), secrets, projects], () => setUnit(set, world, scope))),
    ...world.removed('Application').map((one) => once(['remove', idOf(one)], () => removedApplication(one, scope))),
  ];
  const [reached, otherUnits] = await Promise.all([Promise.all(inApplications), Promise.all(others)]);
  return [...otherUnits, ...reached.flat()];
}

/** A Namespace counts only where it is deleted. */
export function concernsWorld(step: Step, { settings }: Scope): boolean {
  const object = step.submitted ?? step.live;
  const isKeptNamespace = step.submitted !== null && step.ref.kind === 'Namespace';
  return isDeployed(step) && object !== null && isOfWorld(object, settings) && !isKeptNamespace;
}

export function writesToWorld(step: Step, scope: Scope): boolean {
  return !step.blocked && !['none', 'refuse'].includes(step.write.mechanism) && concernsWorld(step, scope);
}

async function writesOf(
  units: readonly Unit[],
  { includesWaiting, setbacks }: Settling,
  scope: Scope,
): Promise<Writes> {
  const steps = units
    .filter(({ destination }) => destination === scope.home)
    .flatMap((unit) =>
      stepsOf(unit, includesWaiting).filter(
        (step) => writesToWorld(step, scope) && !setbacks.has(stepKeyOf(unit.id, step)),
      ),
    );
  // An object that one deletes and another applies is there in the end.
  const deletionsFirst = steps.toSorted((a, b) => Number(a.submitted !== null) - Number(b.submitted !== null));
  const writes = deletionsFirst.map(async (step) => {
    const schema = step.type && step.submitted ? await scope.home.cluster.schemaOf(step.type) : undefined;
    return [describeRef(step.ref), step.submitted && estimate(step, schema?.schema).predicted] as const;
  });
  return new Map(await Promise.all(writes));
}

/** The named Applications, and all that they make or remove, to any depth. */
export function namedAmong(units: readonly Unit[], named: readonly string[]): readonly Unit[] {
  if (named.length === 0) return units;
  const chosen = new Set(units.filter(({ object }) => isNamed(object, named)));
  // Iterating a set also visits what is added to it.
  for (const parent of chosen) {
    const children = new Set(stepsOf(parent).map(({ ref }) => describeRef(ref)));
    for (const unit of units) if (children.has(unit.id)) chosen.add(unit);
  }
  return units.filter((unit) => chosen.has(unit));
}
