// Runs helm with the user's own flags, pointed at a window or at no cluster. It is never pointed at a real one.
import os from 'node:os';
import type { Cluster } from '../../cluster/cluster.js';
import { runHelm, type HelmRun } from '../../host/helm.js';
import type { Environment, Host } from '../../host/host.js';
import type { Finished } from '../../host/programs.js';
import { withCredentialFile, writePrivate } from '../../host/temporary.js';
import type { Session } from '../../intent/tool.js';
import { CONNECTION_FLAGS, LOGGING_FLAGS } from './flags.js';
import { withStreamFiles, type LoadedFlag } from './values-input.js';
import { withWindow, type Answerer } from './window/server.js';

export interface UserRun extends Pick<HelmRun, 'form' | 'positionals'> {
  readonly flags: readonly LoadedFlag[];
}

/** With these, Helm's client holds itself to a few requests a second, to spare a real server. */
const THROTTLE_FLAGS = ['qps', 'burst-limit'];
const UNTHROTTLED: Environment = { HELM_QPS: '100000', HELM_BURST_LIMIT: '100000' };

/** These would lead past the window. */
const NO_OVERRIDES: Environment = {
  HELM_KUBEAPISERVER: undefined,
  HELM_KUBETOKEN: undefined,
  HELM_KUBEASUSER: undefined,
  HELM_KUBEASGROUPS: undefined,
  HELM_KUBECAFILE: undefined,
  HELM_KUBETLS_SERVER_NAME: undefined,
  HELM_KUBEINSECURE_SKIP_TLS_VERIFY: undefined,
};

/** If the cluster fails a read that helm has asked for, this stops helm and throws that error. */
export function runAtWindow(
  run: UserRun,
  answer: Answerer,
  session: Pick<Session, 'cluster' | 'host'>,
): Promise<Finished> {
  const { cluster, host } = session;
  return withWindow(answer, (window) =>
    withCredentialFile(host, async (file) => {
      const kubeconfig = { name: 'kubeconfig', value: writePrivate(file, kubeconfigFor(window.url, cluster)) };
      const flags = [...flagsPassedOn(run), kubeconfig];
      const watched = { ...host, signal: AbortSignal.any([host.signal, window.failed]) };
      const finished = await runWithStreams({ ...run, flags }, environmentFor(session), watched);
      return { ...finished, stderr: window.hideIn(finished.stderr) };
    }),
  );
}

export function runOffline(run: UserRun, host: Host, namespace = 'default'): Promise<Finished> {
  return runWithStreams({ ...run, flags: flagsPassedOn(run) }, { HELM_NAMESPACE: namespace }, host);
}

function runWithStreams(run: UserRun, env: Environment, host: Host): Promise<Finished> {
  return withStreamFiles(run.flags, host, (flags) => runHelm({ ...run, flags, env }, host));
}

function flagsPassedOn({ flags }: UserRun): LoadedFlag[] {
  const withheld = [...Object.keys(CONNECTION_FLAGS), ...Object.keys(LOGGING_FLAGS), ...THROTTLE_FLAGS];
  return flags.filter(({ name }) => !withheld.includes(name));
}

/** The context keeps its real name, which Helm tells plugins. */
function kubeconfigFor(server: string, { context, namespace }: Cluster): string {
  const name = context ?? 'kplan';
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: { server } }],
    contexts: [{ name, context: { cluster: name, namespace } }],
  });
}

function environmentFor({ cluster, host }: Pick<Session, 'cluster' | 'host'>): Environment {
  return {
    ...NO_OVERRIDES,
    ...UNTHROTTLED,
    HELM_KUBECONTEXT: cluster.context ?? undefined,
    HELM_NAMESPACE: cluster.namespace,
    // Nothing can be written there. A discovery cache would be named after the window's path.
    KUBECACHEDIR: os.devNull,
    // By default, Go spends a third of a large render on collecting garbage.
    GOGC: host.env.GOGC ?? '400',
  };
}
