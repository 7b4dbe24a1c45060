// What the ApplicationSet controller does to the Applications of a set that the merge reaches.
import { intentOfError } from '../../../gitops/failure.js';
import { refused, type Intent, type Step } from '../../../intent/step.js';
import { KplanError } from '../../../objects/errors.js';
import { groupBy } from '../../../objects/grouping.js';
import { listAt, objectAt, stringAt, type Json, type JsonObject } from '../../../objects/json.js';
import { refOf, type KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem, Unchecked } from '../../../plan/types.js';
import { clusterOf, placementOf } from '../application/placement.js';
import { idOf } from '../model/kinds.js';
import { registrationsIn, secretsOfType } from '../model/registrations.js';
import type { Scope, Unit } from '../model/scope.js';
import { setSpecOf } from '../model/specs.js';
import type { World } from '../model/world.js';
import { sourceOf, type Source } from '../sources/source.js';
import { generatedBy } from './applications.js';
import { outsideTypeIn, typeOf, withNested, type Surroundings } from './generators.js';
import { mayRead } from './git-generator.js';
import { templaterFor } from './templating.js';
import { deletionOf, writeOf } from './writes.js';

function generatorsOfType(set: KubeObject, type: string): JsonObject[] {
  const all = listAt(set, 'spec', 'generators').flatMap(withNested);
  return all.filter((one) => typeOf(one) === type).map((one) => objectAt(one, type));
}

function sourceAt(repoURL: string, revision: string, scope: Scope): Source {
  return sourceOf({ repoURL, targetRevision: revision, chart: '' }, undefined, scope);
}

export function isSetReached(set: KubeObject, world: World, scope: Scope): boolean {
  const readsChange = (git: Json): boolean => {
    const [url = '', revision = ''] = ['repoURL', 'revision'].map((key) => stringAt(git, key));
    const { changes } = `${url}${revision}`.includes('{{') ? scope.merged : sourceAt(url, revision, scope);
    return changes === 'all' || [...changes].some((name) => mayRead(git, name));
  };
  const clusterSecrets = secretsOfType([...world.all('Secret'), ...world.removed('Secret')], 'cluster');
  const movesCluster = clusterSecrets.some(world.isMoved);
  return (
    scope.plansAll ||
    world.isMoved(set) ||
    (movesCluster && generatorsOfType(set, 'clusters').length > 0) ||
    generatorsOfType(set, 'git').some(readsChange)
  );
}

function ownedBy({ metadata: { name, namespace } }: KubeObject, { live }: Scope): KubeObject[] {
  const isSet = (owner: Json): boolean =>
    stringAt(owner, 'kind') === 'ApplicationSet' && stringAt(owner, 'name') === name;
  return [...live.values()].filter(
    ({ kind, metadata }) =>
      kind === 'Application' && metadata.namespace === namespace && listAt(metadata, 'ownerReferences').some(isSet),
  );
}

/** The garbage collector deletes its Applications, whatever its policy. */
export function removedSet(set: KubeObject, scope: Scope): Unit {
  return {
    id: idOf(set),
    object: set,
    isRemoved: true,
    destination: scope.home,
    intent: { steps: ownedBy(set, scope).map(deletionOf) },
  };
}

export async function setUnit(set: KubeObject, world: World, scope: Scope): Promise<Unit> {
  const intent = await intentOf(set, world, scope).catch((error) => intentOfError(error, refOf(set), scope.host));
  return { id: idOf(set), object: set, isRemoved: false, destination: scope.home, intent };
}

async function intentOf(set: KubeObject, world: World, scope: Scope): Promise<Intent> {
  const spec = setSpecOf(set);
  const { policy: usualPolicy, allowsOwnPolicy, hasNewGlobbing } = scope.settings.sets;
  if (!scope.canReadSecrets && generatorsOfType(set, 'clusters').length > 0) {
    throw new KplanError('unknown-input', "its cluster generator needs Argo CD's Secrets, which kplan may not list", {
      hint: `Let these credentials list the Secrets in ${scope.settings.namespace}.`,
    });
  }
  const around: Surroundings = {
    templater: templaterFor(spec, scope.renderTemplate),
    clusters: registrationsIn(world.all('Secret')),
    hasNewGlobbing,
    treeOf: async (url, revision) => (await sourceAt(url, revision, scope).open()).tree,
  };
  const outside = spec.generators.flatMap((generator) => outsideTypeIn(generator) ?? []);
  const local = spec.generators.filter((generator) => !outsideTypeIn(generator));
  const generated = (await Promise.all(local.map((generator) => generatedBy(generator, set, around)))).flat();

  const policy = (allowsOwnPolicy && spec.syncPolicy.applicationsSync) || usualPolicy;
  const updates = ['sync', 'create-update'].includes(policy);
  const deletes = ['sync', 'create-delete'].includes(policy) && outside.length === 0;
  const writes = groupBy(generated, idOf).map(async ([application, ...namesakes]): Promise<Step[]> => {
    const live = scope.live.get(idOf(application));
    if (live && !updates) return [];
    const step = await writeOf(application, live, set, scope);
    const fault = namesakes.length > 0 ? duplicate(application) : faultOf(application, world, scope);
    return [fault ? refused(step, fault) : step];
  });
  const ids = new Set(generated.map(idOf));
  const gone = deletes ? ownedBy(set, scope).filter((live) => !ids.has(idOf(live))) : [];
  return {
    steps: [...(await Promise.all(writes)).flat(), ...gone.map(deletionOf)],
    unchecked: outside.map((type) => notRun(type, set)),
  };
}

function notRun(type: string, set: KubeObject): Unchecked {
  return {
    what: `the ${type} generator of ${idOf(set)}`,
    reason: 'it asks an outside service, so the Applications that exist are taken to stay as they are',
    gates: [],
    object: refOf(set),
  };
}

function duplicate(application: KubeObject): Problem {
  const details = { object: refOf(application), hint: "Make the template's name tell them apart." };
  return problemOf('duplicate-object', 'the set generates this name more than once', details);
}

function faultOf(application: KubeObject, world: World, scope: Scope): Problem | undefined {
  try {
    placementOf(application, clusterOf(application, world.all('Secret'), scope), world);
    return undefined;
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    return problemOf('missing-dependency', error.message, { object: refOf(application), hint: error.hint });
  }
}
