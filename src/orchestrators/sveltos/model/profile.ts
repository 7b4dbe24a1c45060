import * as z from 'zod';
import { checked } from '../../../objects/checked.js';
import { KplanError } from '../../../objects/errors.js';
import { entriesOf, getIn, keyedChildren, type Json, type Place } from '../../../objects/json.js';
import type { Manifest } from '../../../objects/manifests.js';
import { groupOf, type KubeObject } from '../../../objects/object.js';
import { formatPath } from '../../../objects/path.js';
import { suggest } from '../../../objects/suggest.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { specSchema, type Spec } from './profile-schema.js';

export const PROFILE_GROUP = 'config.projectsveltos.io';
export const PROFILE_KINDS = ['ClusterProfile', 'Profile'] as const;

export interface ProfileName {
  readonly kind: (typeof PROFILE_KINDS)[number];
  /** Only for a Profile, which sees nothing outside it. */
  readonly namespace?: string;
  readonly name: string;
}

export interface Profile extends ProfileName {
  readonly spec: Spec;
  readonly object: KubeObject;
  /** About fields that Sveltos does not know. */
  readonly warnings: readonly Problem[];
  /** Why it is invalid. `spec` then holds only the fields that could be read. */
  readonly fault?: KplanError;
}

export function isProfile({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return groupOf(apiVersion) === PROFILE_GROUP && PROFILE_KINDS.some((known) => known === kind);
}

/** Other projects have a kind of this name too. One of theirs in a file would be passed over in silence. */
export function checkProfileGroup({ object, source }: Manifest): void {
  if (object.kind !== 'ClusterProfile' || isProfile(object)) return;
  const message = `${source}: the ClusterProfile ${object.metadata.name} is of ${object.apiVersion}, not Sveltos's`;
  throw new KplanError('invalid-profile', message, { hint: `Its apiVersion must be ${PROFILE_GROUP}/v1beta1.` });
}

/** `ClusterProfile/deploy-kyverno`. Among the profiles of one cluster, it names just one. */
export function labelOf({ kind, name }: { readonly kind: string; readonly name: string }): string {
  return `${kind}/${name}`;
}

function profileNameOf({ kind, metadata: { name, namespace = 'default' } }: KubeObject): ProfileName {
  return kind === 'Profile' ? { kind, namespace, name } : { kind: 'ClusterProfile', name };
}

/** An invalid profile is read as far as it can be, so that it costs only its own targets. */
export function readProfile(object: KubeObject, file?: string): Profile {
  try {
    return readValidProfile(object, file);
  } catch (fault) {
    if (!(fault instanceof KplanError)) throw fault;
    const readable = entriesOf(object.spec).filter(
      ([field, value]) => specSchema.safeParse({ [field]: value }).success,
    );
    return {
      ...profileNameOf(object),
      spec: specSchema.parse(Object.fromEntries(readable)),
      object,
      warnings: [],
      fault,
    };
  }
}

function readValidProfile(object: KubeObject, file: string | undefined): Profile {
  const name = profileNameOf(object);
  const where = file ? `${file}: ${labelOf(name)}` : labelOf(name);
  const written = { spec: object.spec ?? {} };
  const read = checked(z.object({ spec: specSchema }), written, { code: 'invalid-profile', where });
  const warnings = unknownFields(written, read as Json, []).map((keys): Problem => {
    const known = entriesOf(getIn(read as Json, keys.slice(0, -1))).map(([key]) => key);
    const meant = suggest(String(keys.at(-1)), known);
    const message = `${where}: unknown field ${formatPath(keys)}, which is ignored`;
    return problemOf('unknown-profile-field', message, { hint: meant && `Did you mean ${meant}?` });
  });
  return { ...name, spec: read.spec, object, warnings };
}

function unknownFields(written: Json, read: Json | undefined, keys: Place): Place[] {
  if (read === undefined) return written === null ? [] : [keys];
  return keyedChildren(written).flatMap(([key, child]) => unknownFields(child, getIn(read, [key]), [...keys, key]));
}

/** `dependsOn` names profiles of the same kind and namespace. */
export function dependsOn(profile: Profile, other: ProfileName): boolean {
  return (
    profile.kind === other.kind && profile.namespace === other.namespace && profile.spec.dependsOn.includes(other.name)
  );
}

/** The user that the profile acts as, if it names a service account. A managed cluster has a stand-in for that account. */
export function tenantOf(profile: Profile, deploymentType: 'Remote' | 'Local'): string | undefined {
  const labels = profile.object.metadata.labels ?? {};
  const name = labels['projectsveltos.io/serviceaccount-name'];
  const namespace = labels['projectsveltos.io/serviceaccount-namespace'] ?? profile.namespace;
  if (!name) return undefined;
  const isInReach = profile.namespace === undefined || profile.namespace === namespace;
  if (namespace && isInReach) {
    const account = deploymentType === 'Local' ? `${namespace}:${name}` : `projectsveltos:${namespace}--${name}`;
    return `system:serviceaccount:${account}`;
  }
  throw new KplanError('tenant-refused', `cannot act as the service account ${namespace ?? '?'}/${name}`, {
    hint: `Set the label projectsveltos.io/serviceaccount-namespace${profile.namespace ? ` to ${profile.namespace}` : ''}.`,
  });
}
