// Reads Flux's objects and its installation, and opens the clusters that it applies to.
import type { Cluster, OpenedCluster, ResourceType } from '../../cluster/cluster.js';
import { optionalReads } from '../../cluster/optional-reads.js';
import { rememberingReads } from '../../cluster/remembering.js';
import { NAMESPACES } from '../../cluster/well-known.js';
import { openerFromKubeconfig, type AccessSetting, type Opener } from '../../fleet/access.js';
import { openDestinations, type Destination, type OpenDestinations } from '../../gitops/destination.js';
import { KplanError } from '../../objects/errors.js';
import { once } from '../../objects/grouping.js';
import { isTerminating, likelyPluralOf, type KubeObject } from '../../objects/object.js';
import { bytesAt } from '../../objects/secret.js';
import { decodeText } from '../../objects/text.js';
import { installationFrom, type Installation } from './model/installation.js';
import { FLUX_KINDS, KUSTOMIZE, type FluxKind } from './model/kinds.js';
import type { Scope } from './model/scope.js';
import { configType, idOf } from './model/world.js';

export interface ObservedFlux {
  /** By id. */
  readonly live: ReadonlyMap<string, KubeObject>;
  readonly installation: Installation;
}

const DEPLOYMENTS = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  resource: 'deployments',
  namespaced: true,
  verbs: ['list'],
};

export async function observeFlux(cluster: Cluster): Promise<ObservedFlux> {
  // Helm asks for this before it renders anything.
  cluster.version().catch(() => {});
  // Without these the version is assumed, and the plan says so.
  const { ifAllowed } = optionalReads();
  const purpose = { what: 'the version of Flux', gates: [] };
  const [deployments = [], namespace = null, objects] = await Promise.all([
    ifAllowed(cluster.list(DEPLOYMENTS, { labelSelector: 'app.kubernetes.io/part-of in (flux, flux2)' }), purpose),
    ifAllowed(cluster.get(NAMESPACES, { name: 'flux-system' }), purpose),
    fluxObjectsIn(cluster),
  ]);
  return {
    live: new Map(objects.filter((object) => !isTerminating(object)).map((object) => [idOf(object), object])),
    installation: installationFrom(deployments, namespace),
  };
}

function likelyTypeOf({ group, version, kind }: FluxKind): ResourceType {
  const resource = likelyPluralOf(kind).toLowerCase();
  return { apiVersion: `${group}/${version}`, kind, resource, namespaced: true, verbs: ['list'] };
}

async function fluxObjectsIn(given: Cluster): Promise<KubeObject[]> {
  // The lists begin beside discovery. One counts only if discovery then names that very version.
  const cluster = rememberingReads(given);
  for (const kind of FLUX_KINDS) cluster.list(likelyTypeOf(kind)).catch(() => {});
  const discovery = await cluster.discover();
  if (!discovery.preferred(KUSTOMIZE, 'Kustomization')) {
    throw new KplanError(
      'no-source',
      `Flux is not installed in ${cluster.context ?? 'the cluster'}: it serves no Kustomizations`,
      {
        hint: 'Choose the cluster that Flux runs in with --context.',
      },
    );
  }
  const types = FLUX_KINDS.flatMap(({ group, kind }) => discovery.preferred(group, kind) ?? []);
  return (await Promise.all(types.map((type) => cluster.list(type)))).flat();
}

export type Destinations = Pick<Scope, 'home' | 'destinationOf'> & Pick<OpenDestinations, 'close'>;

/** `given` is the cluster that Flux runs in, and `reopen` opens that as another user. */
export function destinationsFrom(given: OpenedCluster, reopen: Opener, access: AccessSetting): Destinations {
  const { home, remote, close } = openDestinations(given, reopen);
  const remotes = new Map<string, Promise<Destination>>();
  // Only the live Secret counts. One from the checkout could lead anywhere, and would be sent this cluster's secrets.
  const openRemote = async (
    namespace: string | undefined,
    name: string,
    key: string | undefined,
  ): Promise<Destination> => {
    const secret = await given.cluster.get(configType('Secret'), { namespace, name });
    const source = idOf({ kind: 'Secret', namespace, name });
    const bytes = (key ? [key] : ['value', 'value.yaml']).map((one) => bytesAt(secret, one)).find(Boolean);
    if (!bytes) {
      throw new KplanError('unknown-input', `its kubeconfig is in ${source}, which the cluster does not hold yet`);
    }
    return remote(`${namespace}/${name}`, openerFromKubeconfig({ text: decodeText(bytes), source }, access), source);
  };
  return {
    home,
    async destinationOf({ metadata: { namespace } }, { kubeConfig }) {
      if (!kubeConfig) return home;
      if (!kubeConfig.secretRef) {
        throw new KplanError(
          'unsupported-source',
          'it reaches its cluster by a cloud identity, which kplan does not have',
        );
      }
      const { name, key } = kubeConfig.secretRef;
      return once(remotes, `${namespace}/${name}/${key}`, () => openRemote(namespace, name, key));
    },
    close,
  };
}
