import { unlessForbidden } from '../../../cluster/forbidden.js';
import type { OptionalReads, Purpose } from '../../../cluster/optional-reads.js';
import type { Management } from '../../../fleet/management.js';
import { stringAt } from '../../../objects/json.js';
import type { Manifest } from '../../../objects/manifests.js';
import { keyOf, keyOfObject, type KubeObject } from '../../../objects/object.js';
import { GATES_OF_CHANGES } from '../../../plan/gate-cases.js';
import { locate, type Reference } from '../content/references.js';
import { isProfile, labelOf, PROFILE_GROUP, profileNameOf, readProfile, type Profile } from '../model/profile.js';
import type { ProfileScope } from '../model/scope.js';
import { keepsOnlyProfiles, keepsProfile, onlyNamespace, type Narrowing } from './narrowing.js';
import type { Candidate } from './selection.js';
import { prerequisitesOf } from './unselective.js';

export interface Candidates {
  /** Planned on every cluster that they hold or let go of. */
  readonly chosen: readonly Candidate[];
  /** Planned only on the clusters for which the files alter what they do. */
  readonly bystanders: readonly Candidate[];
  /** The names that any profile gives in `dependsOn`. */
  readonly prerequisites: ReadonlySet<string>;
}

export function isDryRun(profile: KubeObject): boolean {
  return stringAt(profile, 'spec', 'syncMode') === 'DryRun';
}

/** Lets the ClusterProfiles be missing from a list of profiles, and notes that they are. */
export type IfForbidden = (read: Promise<readonly KubeObject[]>) => Promise<readonly KubeObject[] | undefined>;

/** With `ifForbidden`, a tenant who may read one namespace and no ClusterProfiles gets the Profiles alone. */
export async function listProfiles(
  management: Management,
  namespace?: string,
  ifForbidden?: IfForbidden,
): Promise<KubeObject[]> {
  const all = management.list({ group: PROFILE_GROUP, kind: 'ClusterProfile' });
  const shared = namespace && ifForbidden ? ifForbidden(all).then((found) => found ?? []) : all;
  const tenants = management.list({ group: PROFILE_GROUP, kind: 'Profile' }, { namespace });
  return (await Promise.all([shared, tenants])).flat();
}

const SHARED_PROFILES: Purpose = {
  what: 'what ClusterProfiles do to these clusters',
  gates: [...GATES_OF_CHANGES, 'drift'],
};

/** With files, the profiles in them; without, those in DryRun mode; and any that `--profile` names. */
export async function chooseCandidates(
  live: Management,
  files: readonly Manifest[] | undefined,
  { narrowing, dryRunOnly }: { readonly narrowing: Narrowing; readonly dryRunOnly: boolean },
  optional: OptionalReads,
): Promise<Candidates> {
  const isKept = (object: KubeObject): boolean => keepsProfile(narrowing, labelOf(profileNameOf(object)));
  const written = new Map(
    (files ?? [])
      .filter(({ object }) => isProfile(object))
      .map(({ object, source }) => [keyOfObject(object), readProfile(object, source)]),
  );
  const onlyOwnProfiles =
    files?.every(({ object }) => isProfile(object) && object.kind === 'Profile') && narrowing.profiles.length === 0;
  const cannotMatter = onlyOwnProfiles || keepsOnlyProfiles(narrowing);
  const ifForbidden: IfForbidden = (read) =>
    cannotMatter ? unlessForbidden(read) : optional.ifAllowed(read, SHARED_PROFILES);
  const listed = await listProfiles(live, onlyNamespace(narrowing), ifForbidden);
  const stored = listed.filter(isKept);
  const unchanged = listed.filter((object) => !written.has(keyOfObject(object)));
  const prerequisites = prerequisitesOf([...unchanged, ...[...written.values()].map(({ object }) => object)]);
  const inFiles = [...written]
    .filter(([, profile]) => isKept(profile.object))
    .map(([key, profile]): Candidate => {
      const replaced = stored.find((object) => keyOfObject(object) === key);
      return replaced ? { profile, replaces: readProfile(replaced) } : { profile, isNew: true };
    });
  const others = stored.filter((object) => !written.has(keyOfObject(object)) && !object.metadata.deletionTimestamp);
  const read = (objects: readonly KubeObject[]): Candidate[] =>
    objects.map((object) => ({ profile: readProfile(object) }));
  if (narrowing.profiles.length > 0 && !dryRunOnly) {
    return { chosen: [...inFiles, ...read(others)], bystanders: [], prerequisites };
  }
  if (!files) return { chosen: read(others.filter(isDryRun)), bystanders: [], prerequisites };
  return {
    chosen: inFiles,
    bystanders: files.every(({ object }) => isProfile(object)) ? [] : read(others),
    prerequisites,
  };
}

/** Whether, for this cluster, the profile reads one of the objects with these keys. */
export async function readsAny(
  keys: ReadonlySet<string>,
  scope: Pick<ProfileScope, 'profile' | 'cluster' | 'render'>,
): Promise<boolean> {
  const verdicts = referencesOf(scope.profile).map(async (reference) => {
    const ref = await locate(reference, scope);
    return keys.has(keyOf(ref)) || keys.has(keyOf({ ...ref, namespace: undefined }));
  });
  // A name that does not render might be any, and planning the profile says what is wrong with it.
  return (await Promise.allSettled(verdicts)).some((verdict) => verdict.status === 'rejected' || verdict.value);
}

function referencesOf({ spec }: Profile): Reference[] {
  return [
    ...[...spec.helmCharts, ...spec.kustomizationRefs].flatMap(({ valuesFrom }) => valuesFrom),
    ...[...spec.policyRefs, ...spec.kustomizationRefs].flatMap(({ kind, ...ref }) => (kind ? [{ ...ref, kind }] : [])),
    ...spec.patchesFrom,
    ...spec.templateResourceRefs.map(({ resource }) => resource),
  ];
}
