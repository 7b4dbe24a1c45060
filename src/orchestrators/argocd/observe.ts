// Reads Argo CD's objects and its settings.
import type { Cluster } from '../../cluster/cluster.js';
import { optionalReads } from '../../cluster/optional-reads.js';
import { CONFIG_MAPS, SECRETS, STATEFUL_SETS } from '../../cluster/well-known.js';
import { usageError } from '../../flags/flags.js';
import { KplanError } from '../../objects/errors.js';
import { stringAt } from '../../objects/json.js';
import { isTerminating, type KubeObject } from '../../objects/object.js';
import type { Unchecked } from '../../plan/types.js';
import { ARGO_KINDS, GROUP, idOf, SECRET_TYPE } from './model/kinds.js';
import { PARAMETERS, SETTINGS, settingsFrom, type Settings } from './model/settings.js';

export interface ObservedArgo {
  /** Applications, sets, projects and the Secrets of clusters and repositories, by id. */
  readonly live: ReadonlyMap<string, KubeObject>;
  readonly settings: Settings;
  readonly canReadSecrets: boolean;
  /** What had to be assumed. */
  readonly assumed: readonly Unchecked[];
}

export async function observeArgo(cluster: Cluster, chosen: string | undefined): Promise<ObservedArgo> {
  const optional = optionalReads();
  const named = (name: string): Promise<KubeObject[]> =>
    cluster.list(CONFIG_MAPS, { namespace: chosen, fieldSelector: `metadata.name=${name}` });
  const [objects, allSettings, parameters, controllers, secrets] = await Promise.all([
    argoObjectsIn(cluster),
    named(SETTINGS),
    named(PARAMETERS),
    optional.ifAllowed(
      cluster.list(STATEFUL_SETS, { namespace: chosen, labelSelector: 'app.kubernetes.io/part-of=argocd' }),
      { what: 'the version of Argo CD', gates: [] },
    ),
    optional.ifAllowed(cluster.list(SECRETS, { namespace: chosen, labelSelector: SECRET_TYPE }), {
      what: "the Secrets of Argo CD's clusters and repositories",
      gates: [],
    }),
  ]);
  const namespace = chosen ?? soleNamespace(allSettings, objects);
  const own = (all: readonly KubeObject[] = []): KubeObject[] =>
    all.filter(({ metadata }) => metadata.namespace === namespace);
  const [settings] = own(allSettings);
  if (!settings) {
    throw new KplanError('no-source', `there is no ConfigMap ${SETTINGS} in ${namespace ?? 'any namespace'}`, {
      hint: 'Choose the cluster that Argo CD runs in with --context, and its namespace with --argocd-namespace.',
    });
  }
  const lasting = [...objects, ...own(secrets)].filter((object) => !isTerminating(object));
  return {
    live: new Map(lasting.map((object) => [idOf(object), object])),
    settings: settingsFrom({ settings, parameters: own(parameters)[0], controllers: own(controllers) }),
    canReadSecrets: secrets !== undefined,
    assumed: optional.unchecked(),
  };
}

async function argoObjectsIn(cluster: Cluster): Promise<KubeObject[]> {
  const discovery = await cluster.discover();
  if (!discovery.preferred(GROUP, 'Application')) {
    const message = `Argo CD is not installed in ${cluster.context ?? 'the cluster'}: it serves no Applications`;
    throw new KplanError('no-source', message, { hint: 'Choose the cluster that Argo CD runs in with --context.' });
  }
  const types = ARGO_KINDS.flatMap((kind) => discovery.preferred(GROUP, kind) ?? []);
  return (await Promise.all(types.map((type) => cluster.list(type)))).flat();
}

function soleNamespace(settings: readonly KubeObject[], objects: readonly KubeObject[]): string | undefined {
  const installed = settings.map(({ metadata }) => metadata.namespace);
  const applications = objects.filter(({ kind }) => kind === 'Application');
  const controlling = applications.map(
    (one) => stringAt(one, 'status', 'controllerNamespace') ?? one.metadata.namespace,
  );
  const busy = installed.filter((namespace) => controlling.includes(namespace));
  if (busy.length <= 1) return busy[0] ?? installed[0];
  throw usageError(`the cluster has an Argo CD in each of ${busy.join(', ')}`, 'Choose one with --argocd-namespace.');
}
