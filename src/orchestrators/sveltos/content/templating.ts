import { getIn, omit, removeIn, setIn, stringAt, type Json, type JsonObject } from '../../../objects/json.js';
import { LAST_APPLIED, type KubeObject } from '../../../objects/object.js';
import { decoyOf, noteDerived, noteSecret } from '../../../secrets/ledger.js';
import type { Spec } from '../model/profile-schema.js';
import type { ProfileScope, TemplateScope } from '../model/scope.js';
import { follow, inAnyNamespace } from './references.js';

type ResourceRef = Spec['templateResourceRefs'][number];

/** Reads what the profile's templates may use. */
export async function withTemplates(scope: ProfileScope): Promise<TemplateScope> {
  const found = await Promise.all(
    scope.profile.spec.templateResourceRefs.map(async (ref) => {
      const object = await follow(inAnyNamespace({ ...ref.resource, optional: ref.optional }), scope);
      return object ? [{ ref, object }] : [];
    }),
  );
  const resources = found.flat();
  const secrets = resources.map(({ object }) => object).filter(({ kind }) => kind === 'Secret');
  for (const secret of secrets) noteSecret(scope.secrets, secret);

  const dataWith = async (text: string, change: (object: KubeObject) => KubeObject): Promise<JsonObject> => ({
    Cluster: scope.cluster,
    // Read only where they are used: few who may read clusters may read every provider's kinds too.
    InfrastructureProvider: text.includes('InfrastructureProvider') ? await partOf(scope, 'infrastructureRef') : {},
    KubeadmControlPlane: text.includes('KubeadmControlPlane') ? await partOf(scope, 'controlPlaneRef') : {},
    MgmtResources: Object.fromEntries(
      resources.map(({ ref, object }) => [ref.identifier, visiblePart(change(object), ref)]),
    ),
  });
  // kubectl's record of a Secret is a second copy of its data.
  const disguised = (object: KubeObject): KubeObject =>
    secrets.includes(object) ? removeIn(decoyOf(object), ['metadata', 'annotations', LAST_APPLIED]) : object;

  const instantiate = async (text: string, source: string): Promise<string> => {
    const render = async (change: (object: KubeObject) => KubeObject): Promise<string> =>
      scope.render({ text, source, data: await dataWith(text, change), hasResourceFunctions: true });
    const real = render((object) => object);
    if (secrets.length === 0) return real;
    const [output, withDecoys] = await Promise.all([real, render(disguised).catch(() => undefined)]);
    noteDerived(scope.secrets, output, withDecoys);
    return output;
  };
  return { ...scope, instantiate };
}

function visiblePart(object: KubeObject, { watchFields, ignoreStatusChanges }: ResourceRef): JsonObject {
  if (watchFields.length === 0) return ignoreStatusChanges ? omit(object, ['status']) : object;
  return watchFields.reduce((part: JsonObject, field) => {
    const value = getIn(object, field.split('.'));
    return value === undefined ? part : setIn(part, field.split('.'), value);
  }, {});
}

/** An object that a Cluster API cluster refers to: by apiVersion up to v1beta1, by apiGroup since. */
async function partOf({ cluster, management }: ProfileScope, field: string): Promise<Json> {
  const at = (key: string): string | undefined => stringAt(cluster, 'spec', field, key);
  const kind = at('kind');
  const name = at('name');
  const apiVersion = at('apiVersion') ?? `${at('apiGroup')}/`;
  if (!kind || !name) return {};
  return (await management.get({ apiVersion, kind, namespace: cluster.metadata.namespace, name })) ?? {};
}
