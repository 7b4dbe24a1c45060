// What the ApplicationSet controller does to the Applications of a set that the merge reaches.
import type { ResourceType } from '../../../cluster/cluster.js';
import { intentOfError } from '../../../gitops/failure.js';
import { patchWrite } from '../../../intent/patch-write.js';
import { refused, type Intent, type Step, type Write } from '../../../intent/step.js';
import { twoWayMergePatch } from '../../../merge/merge-patch.js';
import { KplanError } from '../../../objects/errors.js';
import { equal, getIn, listAt, objectAt, setIn, stringAt, type Json, type JsonObject } from '../../../objects/json.js';
import { contentOf, refOf, withMetadata, type KubeObject, type StringMap } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem, Unchecked } from '../../../plan/types.js';
import { clusterOf, placementOf } from '../application/placement.js';
import { HOOK_FINALIZERS, idOf, PREFIX } from '../model/kinds.js';
import { registrationsIn, secretsOfType } from '../model/registrations.js';
import type { Scope, Unit } from '../model/scope.js';
import { setSpecOf } from '../model/specs.js';
import type { World } from '../model/world.js';
import { withoutZeros } from '../model/zeros.js';
import { sourceOf, type Source } from '../sources/source.js';
import { withIgnoredAsLive } from '../sync/ignored.js';
import { ALLIED_MANAGERS, MANAGER as SYNC_MANAGER, removalStep } from '../sync/writes.js';
import { generatedBy } from './applications.js';
import { outsideTypeIn, typeOf, withNested, type Surroundings } from './generators.js';
import { mayRead } from './git-generator.js';
import { templaterFor } from './templating.js';

const MANAGER = 'argocd-applicationset-controller';
const PRESERVED_ANNOTATIONS = ['notified.notifications.argoproj.io', `${PREFIX}refresh`, `${PREFIX}hydrate`];
/** Stands for the uid of a set that does not exist yet. */
const NO_UID = '00000000-0000-0000-0000-000000000000';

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
  const movesCluster = secretsOfType([...world.all('Secret'), ...world.removed('Secret')], 'cluster').some(
    world.isMoved,
  );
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

function applicationType({ apiVersion }: KubeObject): ResourceType {
  return { apiVersion, kind: 'Application', resource: 'applications', namespaced: true, verbs: ['get', 'list'] };
}

function deletionOf(live: KubeObject): Step {
  return { ...removalStep({ ref: refOf(live), type: applicationType(live), live }), manager: MANAGER };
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
  const ids = generated.map(idOf);
  const writes = generated.map(async (application, index): Promise<Step[]> => {
    const live = scope.live.get(idOf(application));
    const step = await writeOf(application, live, set, scope);
    const isTwice = ids.indexOf(idOf(application)) !== ids.lastIndexOf(idOf(application));
    const fault = isTwice ? duplicate(application) : faultOf(application, world, scope);
    if ((live && !updates) || ids.indexOf(idOf(application)) !== index) return [];
    return [fault ? refused(step, fault) : step];
  });
  const gone = ownedBy(set, scope).filter((live) => deletes && !ids.includes(idOf(live)));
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

async function writeOf(
  generated: KubeObject,
  live: KubeObject | undefined,
  set: KubeObject,
  scope: Scope,
): Promise<Step> {
  const uid = scope.live.get(idOf(set))?.metadata.uid;
  const { apiVersion, kind, metadata } = set;
  const owner = {
    apiVersion,
    kind,
    name: metadata.name,
    uid: uid ?? NO_UID,
    controller: true,
    blockOwnerDeletion: true,
  };
  const owned = withMetadata(withRolloutInCharge(generated, set, scope), { ownerReferences: [owner] });
  const desired = live ? await withKeptFields(owned, live, set, scope) : owned;
  const before = live && contentOf(live);
  return {
    ref: refOf(desired),
    type: applicationType(desired),
    previous: before ?? null,
    desired,
    submitted: desired,
    live: live ?? null,
    write: before ? updateOf(before, desired) : { mechanism: 'create' },
    manager: MANAGER,
    alliedManagers: [...ALLIED_MANAGERS, SYNC_MANAGER],
    onFailure: 'continue',
    ...(!uid && { unknown: ['/metadata/ownerReferences/0/uid'] }),
  };
}

function updateOf(before: KubeObject, desired: KubeObject): Write {
  const isSame = equal(withoutZeros(before), withoutZeros(desired));
  return patchWrite('merge-patch', isSame ? {} : twoWayMergePatch(before, desired));
}

/** A set that syncs its Applications in steps switches off their own automation. */
function withRolloutInCharge(application: KubeObject, set: KubeObject, { settings }: Scope): KubeObject {
  const keys = ['spec', 'syncPolicy', 'automated'];
  const rolls = settings.sets.syncsProgressively && setSpecOf(set).strategy.type === 'RollingSync';
  return rolls && getIn(application, keys) ? setIn(application, [...keys, 'enabled'], false) : application;
}

async function withKeptFields(
  generated: KubeObject,
  live: KubeObject,
  set: KubeObject,
  { settings, runJq }: Scope,
): Promise<KubeObject> {
  const { preservedFields, ignoreApplicationDifferences } = setSpecOf(set);
  const kept = (field: 'labels' | 'annotations', always: readonly string[]): StringMap => {
    const keys = [...always, ...preservedFields[field], ...settings.sets.preserved[field]];
    const found = Object.entries(live.metadata[field] ?? {}).filter(([key]) => keys.includes(key));
    return { ...generated.metadata[field], ...Object.fromEntries(found) };
  };
  const ofHooks = listAt(live, 'metadata', 'finalizers').filter((name) => HOOK_FINALIZERS.test(String(name)));
  const metadata = withoutZeros({
    ...generated.metadata,
    labels: kept('labels', []),
    annotations: kept('annotations', PRESERVED_ANNOTATIONS),
    finalizers: [...listAt(generated, 'metadata', 'finalizers'), ...ofHooks],
  });
  const rules = ignoreApplicationDifferences.filter(({ name }) => ['', live.metadata.name].includes(name));
  const whole = setIn({ ...generated, ...(live.operation && { operation: live.operation }) }, ['metadata'], metadata);
  return withIgnoredAsLive(whole, live, rules, runJq);
}
