// What the ApplicationSet controller sends for one Application.
import type { ResourceType } from '../../../cluster/cluster.js';
import { patchWrite } from '../../../intent/patch-write.js';
import type { Step, Write } from '../../../intent/step.js';
import { twoWayMergePatch } from '../../../merge/merge-patch.js';
import { equal, getIn, listAt, setIn } from '../../../objects/json.js';
import { contentOf, refOf, withMetadata, type KubeObject, type StringMap } from '../../../objects/object.js';
import { HOOK_FINALIZERS, idOf, PREFIX } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { setSpecOf } from '../model/specs.js';
import { withoutZeros } from '../model/zeros.js';
import { withIgnoredAsLive } from '../sync/ignored.js';
import { ALLIED_MANAGERS, MANAGER as SYNC_MANAGER, removalStep } from '../sync/writes.js';

const MANAGER = 'argocd-applicationset-controller';
const PRESERVED_ANNOTATIONS = ['notified.notifications.argoproj.io', `${PREFIX}refresh`, `${PREFIX}hydrate`];
/** Stands for the uid of a set that does not exist yet. */
const NO_UID = '00000000-0000-0000-0000-000000000000';

function applicationType({ apiVersion }: KubeObject): ResourceType {
  return { apiVersion, kind: 'Application', resource: 'applications', namespaced: true, verbs: ['get', 'list'] };
}

export function deletionOf(live: KubeObject): Step {
  return { ...removalStep({ ref: refOf(live), type: applicationType(live), live }), manager: MANAGER };
}

export async function writeOf(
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
