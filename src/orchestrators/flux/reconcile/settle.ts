// Follows the merge from Kustomization to child, until nothing further changes what Flux's objects say.
import { areAlike, lockOutsIn, unsettled, type Results, type Round } from '../../../gitops/rounds.js';
import { isDeployed, type Step } from '../../../intent/step.js';
import { LIMITS } from '../../../objects/limits.js';
import { keyOf, type KubeObject } from '../../../objects/object.js';
import { estimate } from '../../../predict/estimate.js';
import { kustomizationUnit, removedKustomization } from '../kustomization/unit.js';
import { isFluxKind } from '../model/kinds.js';
import type { Scope, Unit } from '../model/scope.js';
import { idOf, isOfWorld, worldOf, type World, type Write, type Writes } from '../model/world.js';
import { releaseUnits } from './releases.js';
import { afterFirstRun, isStopped, managesItself } from './self-managed.js';
import { withSetback, type Setbacks } from './setbacks.js';

export interface Settled {
  readonly world: World;
  readonly units: readonly Unit[];
}

/** What is set back is not written, so a child of that keeps its live spec. */
export async function settle(setbacks: Setbacks, scope: Scope): Promise<Settled> {
  const setBack = (units: readonly Unit[]): Unit[] =>
    units.map((unit) => withSetback(unit, setbacks.get(unit.id), scope));
  let ofKustomizations: Writes = new Map();
  let ofReleases: Writes = new Map();
  const lockedOut = new Map<string, Unit>();
  const rounds: Round<Unit>[] = [];
  while (rounds.length < LIMITS.mergeRounds) {
    const world = worldOf(scope.live, new Map([...ofKustomizations, ...ofReleases]), scope.reads);
    const found = (await kustomizationUnits(world, scope)).map((unit) => afterFirstRun(unit, rounds));
    const kustomizations = [...found.filter(({ id }) => !lockedOut.has(id)), ...lockedOut.values()];
    rounds.push({ given: resultsOf(ofKustomizations), units: kustomizations });
    const written = await writesOf(setBack(kustomizations), setbacks, scope);
    if (!areAlike(resultsOf(written), resultsOf(ofKustomizations))) {
      for (const unit of lockOutsIn(rounds, resultsOf(written), { managesItself, isStopped })) {
        lockedOut.set(unit.id, unit);
      }
      ofKustomizations = written;
      continue;
    }
    // Only now, since a render costs far more than a build.
    scope.host.progress({ activity: 'Rendering HelmReleases' });
    const releases = await releaseUnits(world, kustomizations, scope);
    const released = await writesOf(setBack(releases), setbacks, scope);
    if (areAlike(resultsOf(released), resultsOf(ofReleases))) {
      return { world, units: setBack([...kustomizations, ...releases]) };
    }
    ofReleases = released;
  }
  throw unsettled('Flux', rounds);
}

async function kustomizationUnits(world: World, scope: Scope): Promise<Unit[]> {
  scope.host.progress({ activity: 'Building Kustomizations' });
  const found = await Promise.all([
    ...world.all('Kustomization').map((object) => kustomizationUnit(object, world, scope)),
    ...world.removed('Kustomization').map((object) => removedKustomization(object, scope)),
  ]);
  return found.filter((unit) => unit !== undefined);
}

function resultsOf(writes: Writes): Results {
  return new Map([...writes].map(([id, { after }]) => [id, after]));
}

async function writesOf(units: readonly Unit[], setbacks: Setbacks, scope: Scope): Promise<Writes> {
  const takesEffect = (step: Step): boolean => {
    const object = step.submitted ?? step.live;
    const isRefused =
      step.write.mechanism === 'refuse' || setbacks.get(step.unit ?? '')?.refused.includes(keyOf(step.ref));
    return (
      object !== null &&
      isOfWorld(object) &&
      isDeployed(step) &&
      step.write.mechanism !== 'none' &&
      !step.blocked &&
      !isRefused
    );
  };
  const local = units.filter(({ destination }) => !destination.isRemote);
  const steps = local.flatMap(({ intent, prunes }) => [...prunes, ...intent.steps]).filter(takesEffect);
  // An object that one deletes and another applies is there in the end.
  const deletionsFirst = steps.toSorted((a, b) => Number(a.submitted !== null) - Number(b.submitted !== null));
  const writes = deletionsFirst.map(async (step): Promise<[string, Write]> => [
    idOf(step.ref),
    { before: step.live, after: await resultOf(step, scope) },
  ]);
  return new Map(await Promise.all(writes));
}

/** With the defaults of its kind, and what others have set on it, such as `suspend`. */
async function resultOf(step: Step, { home }: Scope): Promise<KubeObject | null> {
  if (!step.submitted) return null;
  const schema = step.type && isFluxKind(step.ref) ? (await home.cluster.schemaOf(step.type))?.schema : undefined;
  return estimate(step, schema).predicted ?? step.submitted;
}
