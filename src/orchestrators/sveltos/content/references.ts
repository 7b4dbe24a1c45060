import { KplanError } from '../../../objects/errors.js';
import { entriesOf } from '../../../objects/json.js';
import { describeRef, refOf, type KubeObject, type Ref } from '../../../objects/object.js';
import { compareText, decodeText } from '../../../objects/text.js';
import type { ProfileScope, TemplateScope } from '../model/scope.js';

const SECRET_TYPE = 'addons.projectsveltos.io/cluster-profile';

export interface Reference {
  readonly apiVersion?: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly optional?: boolean;
  /** Sveltos lets even a Profile name another namespace here. */
  readonly isUnconfined?: true;
}

export function inAnyNamespace(reference: Reference): Reference {
  return { ...reference, isUnconfined: true };
}

export type Locating = Pick<ProfileScope, 'profile' | 'cluster' | 'render'>;

/** One key of a ConfigMap or Secret, rendered if it is a template. */
export interface DataItem {
  readonly key: string;
  readonly text: string;
  /** `ConfigMap default/values, key a.yaml` */
  readonly source: string;
  readonly templated: boolean;
  readonly secret: boolean;
}

/** Where a reference points for this cluster. As in Sveltos, a Profile's own namespace mostly overrides any other. */
export async function locate(reference: Reference, scope: Locating): Promise<Ref> {
  const { cluster, profile } = scope;
  const data = { Cluster: cluster, ClusterNamespace: cluster.metadata.namespace, ClusterName: cluster.metadata.name };
  const render = (text: string): Promise<string> =>
    scope.render({ text, data, source: `the reference to ${reference.kind} ${reference.name}` });
  const forced = reference.isUnconfined ? undefined : profile.namespace;
  const [namespace, name] = await Promise.all([forced ?? render(reference.namespace), render(reference.name)]);
  const { apiVersion, kind } = reference;
  if (!name) throw new KplanError('invalid-profile', `a reference to a ${kind} has no name`);
  return { apiVersion: apiVersion || 'v1', kind, namespace: namespace || cluster.metadata.namespace, name };
}

/** Null for an optional reference to nothing. */
export async function follow(reference: Reference, scope: ProfileScope): Promise<KubeObject | null> {
  const { namespace } = scope.profile;
  const ref = await locate(reference, scope);
  const isConfined = namespace !== undefined && (scope.keepsTenantsApart || !reference.isUnconfined);
  const refusal = new KplanError('tenant-refused', `${ref.kind} ${ref.name} is outside the namespace ${namespace}`, {
    hint: 'A Profile reads only from its own namespace. Use a ClusterProfile.',
  });
  // Before the read, so that a tenant cannot learn what exists elsewhere.
  if (isConfined && ref.namespace !== namespace) throw refusal;
  const object = await scope.management.get(ref);
  if (isConfined && object && object.metadata.namespace !== namespace) throw refusal;
  if (object || reference.optional) return object;
  const isRedirected = isConfined && reference.namespace !== '' && reference.namespace !== namespace;
  throw new KplanError('reference-not-found', `${describeRef(ref)} does not exist`, {
    hint: isRedirected
      ? 'A Profile reads this only from its own namespace.'
      : 'Create it in the management cluster, or pass its file with -f.',
  });
}

/** As `follow`, for a ConfigMap or Secret that holds values, patches or objects. */
export async function followData(reference: Reference, scope: ProfileScope): Promise<KubeObject | null> {
  const object = await follow(reference, scope);
  if (object?.kind !== 'Secret' || object.type === SECRET_TYPE) return object;
  throw new KplanError('invalid-reference', `${describeRef(refOf(object))} has a type that Sveltos does not read`, {
    hint: `Give it the type ${SECRET_TYPE}.`,
  });
}

export function hasMark(object: KubeObject, mark: 'template' | 'lua'): boolean {
  return object.metadata.annotations?.[`projectsveltos.io/${mark}`] !== undefined;
}

/** In the order of their keys. */
export function dataItemsIn(object: KubeObject, scope: TemplateScope): Promise<DataItem[]> {
  const secret = object.kind === 'Secret';
  const templated = hasMark(object, 'template');
  const data = entriesOf(object.data).sort(([a], [b]) => compareText(a, b));
  return Promise.all(
    data.map(async ([key, value]) => {
      const source = `${describeRef(refOf(object))}, key ${key}`;
      if (typeof value !== 'string') {
        throw new KplanError('invalid-reference', `${source}: must be text`, { hint: 'Write it after a |.' });
      }
      const written = secret ? decodeText(Buffer.from(value, 'base64')) : value;
      return { key, source, secret, templated, text: templated ? await scope.instantiate(written, source) : written };
    }),
  );
}

/** Every key of a `valuesFrom` or `patchesFrom` list, in two groups, since each list has its own order for those. */
export async function readDataItems(
  references: readonly Reference[],
  scope: TemplateScope,
): Promise<{ plain: DataItem[]; templated: DataItem[] }> {
  const objects = await Promise.all(references.map((reference) => followData(reference, scope)));
  const entries = (await Promise.all(objects.map((object) => (object ? dataItemsIn(object, scope) : [])))).flat();
  return {
    plain: entries.filter(({ templated }) => !templated),
    templated: entries.filter(({ templated }) => templated),
  };
}
