// Accounts that may read, and write nothing or not everything.
import path from 'node:path';
import { ROOT } from './programs.js';

const ACCOUNTS = {
  namespace: (work) => ({ file: 'read-only.yaml', token: ['kplan', '--namespace', work.namespace] }),
  cluster: () => ({ file: 'read-only-cluster.yaml', token: ['kplan-read', '--namespace', 'kplan'] }),
};

function optionsFor(work, token) {
  const KUBECONFIG = work.cluster.writeKubeconfig({ user: { token }, context: { namespace: work.namespace } });
  return { env: { KUBECONFIG } };
}

/** Options for `work.plan`, as one of the accounts in examples/ci: `namespace` or `cluster`. */
export async function asReader(work, reach) {
  const { file, token } = ACCOUNTS[reach](work);
  await work.kubectl(['apply', '-f', path.join(ROOT, 'examples/ci', file)]);
  return optionsFor(work, (await work.kubectl(['create', 'token', ...token])).stdout.trim());
}

/** The same, as an account that may get anything in the cluster, and list only these resources. */
export async function asGetter(work, listable = 'secrets') {
  const name = `getter-${work.namespace}`;
  await work.kubectl(['create', 'serviceaccount', name]);
  for (const [verb, resources] of Object.entries({ get: '*.*', list: listable })) {
    await work.kubectl(['create', 'clusterrole', `${name}-${verb}`, `--verb=${verb}`, `--resource=${resources}`]);
    const binding = [`--clusterrole=${name}-${verb}`, `--serviceaccount=${work.namespace}:${name}`];
    await work.kubectl(['create', 'clusterrolebinding', `${name}-${verb}`, ...binding]);
  }
  return optionsFor(work, (await work.kubectl(['create', 'token', name])).stdout.trim());
}

const DEPLOYED = {
  '': ['configmaps', 'secrets', 'services'],
  apps: ['deployments'],
  'rbac.authorization.k8s.io': ['roles'],
};
const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];

/**
 * Lets the user `deployer`, and a service account, do all in the namespace but the verbs that `lacking` gives by resource.
 * Resolves with options for `work.plan`, as that account.
 */
export async function limitedDeployerOf(work, lacking) {
  const rules = Object.entries(DEPLOYED).flatMap(([group, resources]) =>
    resources.map((resource) => ({
      apiGroups: [group],
      resources: [resource],
      verbs: VERBS.filter((verb) => !lacking[resource]?.includes(verb)),
    })),
  );
  await work.apply([
    { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: 'deployer' }, rules },
  ]);
  await work.kubectl(['create', 'serviceaccount', 'deployer']);
  const subjects = ['--user=deployer', `--serviceaccount=${work.namespace}:deployer`];
  await work.kubectl(['create', 'rolebinding', 'deployer', '--role=deployer', ...subjects]);
  return optionsFor(work, (await work.kubectl(['create', 'token', 'deployer'])).stdout.trim());
}
