import { unlessForbidden } from '../../../cluster/forbidden.js';
import type { OptionalReads, Purpose } from '../../../cluster/optional-reads.js';
import type { Management } from '../../../fleet/management.js';
import { stringAt } from '../../../objects/json.js';
import type { Manifest } from '../../../objects/manifests.js';
import { isTerminating, keyOf, keyOfObject, type KubeObject } from '../../../objects/object.js';
import { GATES_OF_CHANGES } from '../../../plan/gate-cases.js';
import { inAnyNamespace, locate, type Locating, type Reference } from '../content/references.js';
import { isProfile, labelOf, PROFILE_GROUP, readProfile, type Profile } from '../model/profile.js';
import { keepsOnlyProfiles, keepsProfile, onlyNamespace, type Narrowing } from './narrowing.js';
import type { Candidate } from './selection.js';

export interface Candidates {
  /** Planned on every cluster that they hold or let go of. */
  readonly chosen: readonly Candidate[];
  /** Planned only on the clusters for which the files alter what they do. */
  readonly bystanders: readonly Candidate[];
  /** Every profile, narrowed or not, as it will be and as it is. */
  readonly all: readonly Profile[];
  readonly former: readonly Profile[];
  readonly deleted: readonly Profile[];
}

export function isDryRun(profile: KubeObject): boolean {
  return stringAt(profile, 'spec', 'syncMode') === 'DryRun';
}

/** Lets the ClusterProfiles be missing from a list of profiles, and notes that they are. */
type IfForbidden = (read: Promise<readonly KubeObject[]>) => Promise<readonly KubeObject[] | undefined>;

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

/** What a pull request does to the management cluster. */
export interface Proposal {
  readonly files: readonly Manifest[];
  /** The keys of the objects that the files held at their base revision, and hold no more. */
  readonly deleted: ReadonlySet<string>;
}

/** With files, the profiles that they hold or delete; without, those in DryRun mode; and any that `--profile` names. */
export async function chooseCandidates(
  live: Management,
  proposal: Proposal | undefined,
  { narrowing, dryRunOnly }: { readonly narrowing: Narrowing; readonly dryRunOnly: boolean },
  optional: OptionalReads,
): Promise<Candidates> {
  const files = proposal?.files;
  const onlyOwnProfiles =
    files?.every(({ object }) => isProfile(object) && object.kind === 'Profile') && narrowing.profiles.length === 0;
  const cannotMatter = (onlyOwnProfiles && proposal?.deleted.size === 0) || keepsOnlyProfiles(narrowing);
  const ifForbidden: IfForbidden = (read) =>
    cannotMatter ? unlessForbidden(read) : optional.ifAllowed(read, SHARED_PROFILES);
  const listed = await listProfiles(live, onlyNamespace(narrowing), ifForbidden);

  const byKey = (profiles: readonly Profile[]): Map<string, Profile> =>
    new Map(profiles.map((profile) => [keyOfObject(profile.object), profile]));
  const stored = byKey(listed.map((object) => readProfile(object)));
  const written = byKey(
    (files ?? []).filter(({ object }) => isProfile(object)).map(({ object, source }) => readProfile(object, source)),
  );
  const former = [...stored.values()].filter(({ object }) => !isTerminating(object));
  const untouched = former.filter(({ object }) => !written.has(keyOfObject(object)));
  const deleted = untouched.filter(({ object }) => proposal?.deleted.has(keyOfObject(object)));
  const others = untouched.filter((profile) => !deleted.includes(profile)).map((profile) => ({ profile }));
  const inFiles = [...written].map(([key, profile]): Candidate => {
    const replaces = stored.get(key);
    return replaces ? { profile, replaces } : { profile, isNew: true };
  });
  const proposed = [...inFiles, ...deleted.map((profile): Candidate => ({ profile, isDeleted: true }))];

  const kept = (candidates: readonly Candidate[]): Candidate[] =>
    candidates.filter(({ profile }) => keepsProfile(narrowing, labelOf(profile)));
  const known = { all: [...inFiles, ...others].map(({ profile }) => profile), former, deleted };
  if (narrowing.profiles.length > 0 && !dryRunOnly) {
    return { ...known, chosen: kept([...proposed, ...others]), bystanders: [] };
  }
  if (!files) {
    return { ...known, chosen: kept(others).filter(({ profile }) => isDryRun(profile.object)), bystanders: [] };
  }
  return { ...known, chosen: kept(proposed), bystanders: kept(others) };
}

/** Whether, for this cluster, the profile reads one of the objects with these keys. */
export async function readsAny(keys: ReadonlySet<string>, scope: Locating): Promise<boolean> {
  const verdicts = referencesOf(scope.profile).map(async (reference) => {
    const ref = await locate(reference, scope);
    return keys.has(keyOf(ref)) || keys.has(keyOf({ ...ref, namespace: undefined }));
  });
  // A name that does not render might be any, and planning the profile says what is wrong with it.
  return (await Promise.allSettled(verdicts)).some((verdict) => verdict.status === 'rejected' || verdict.value);
}

function referencesOf({ spec }: Profile): Reference[] {
  return [
    ...spec.helmCharts.flatMap(({ valuesFrom }) => valuesFrom).map(inAnyNamespace),
    ...spec.kustomizationRefs.flatMap(({ valuesFrom }) => valuesFrom),
    ...[...spec.policyRefs, ...spec.kustomizationRefs].flatMap(({ kind, ...ref }) => (kind ? [{ ...ref, kind }] : [])),
    ...spec.patchesFrom.map(inAnyNamespace),
    ...spec.templateResourceRefs.map(({ resource }) => inAnyNamespace(resource)),
  ];
}
