// Deploys that the API server accepts. They are model-written, and e2e/rollouts.test.js runs each for real.
// `beside` is applied by hand, `old` is deployed, and the plan is for deploying `new`, in a namespace with these `labels`.
// `breaks` is what then stops working, and when; `fails` says that the command itself fails.
// With `isRaceOnRestart`, two workloads want the same place, and either may get it once both have lost their pods.
import {
  all,
  podPolicy,
  priorityClass,
  replicas,
  rolling,
  asks,
  autoscaler,
  claim,
  claimSpec,
  configMap,
  cronJob,
  daemonSet,
  deployment,
  hook,
  image,
  ingress,
  job,
  limitRange,
  loads,
  mounts,
  quota,
  reads,
  secret,
  service,
  serviceAccount,
  statefulSet,
} from './objects.js';

const web = (parts) => deployment('web', parts);
const settings = { configMapRef: { name: 'settings' } };
const password = (more) => reads({ secretKeyRef: { name: 'db', key: 'password', ...more } });
const port = (name) => ({ container: { ports: [{ name, containerPort: 8080 }] } });
const cpu = (amount) => asks({ requests: { cpu: amount }, limits: { cpu: amount } });
const apart = {
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } } },
      ],
    },
  },
};
const spread = (topologyKey, more) => ({
  pod: {
    topologySpreadConstraints: [
      {
        topologyKey,
        maxSkew: 1,
        whenUnsatisfiable: 'DoNotSchedule',
        labelSelector: { matchLabels: { app: 'web' } },
        ...more,
      },
    ],
  },
});
const near = (kind, app) => ({
  pod: {
    affinity: {
      [kind]: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app } } },
        ],
      },
    },
  },
});
const hostPort = (number) => ({ container: { ports: [{ containerPort: number, hostPort: number }] } });
const memory = (amount) => asks({ requests: { memory: amount } });
const data = mounts({ persistentVolumeClaim: { claimName: 'data' } });
const recreating = { spec: { strategy: { type: 'Recreate' } } };
const onHost = { pod: { hostNetwork: true } };
const BASELINE = { 'pod-security.kubernetes.io/enforce': 'baseline' };
const WAIT = ['--wait', '--timeout', '8s'];
const WAIT_LONG = ['--wait', '--timeout', '90s'];
const projected = mounts({
  projected: { sources: [{ configMap: { name: 'settings', items: [{ key: 'mode', path: 'mode' }] } }] },
});
const loneOne = all(replicas(1), rolling({ maxUnavailable: 1 }));
const NOW = ['Deployment/web now'];
const NEXT = ['Deployment/web next-start'];

export default {
  // What a pod refers to
  'config-map-deleted': {
    old: [configMap('settings'), web(loads(settings))],
    new: [web(loads(settings))],
    breaks: NEXT,
  },
  'secret-key-renamed': {
    old: [secret('db'), web(password())],
    new: [secret('db', { pass: 'CANARY-2' }), web(password())],
    breaks: NEXT,
  },
  'mounts-missing-secret': { old: [web()], new: [web(mounts({ secret: { secretName: 'tls' } }))], breaks: NOW },
  'others-use-deleted-secret': {
    beside: [deployment('reports', password())],
    old: [secret('db'), web()],
    new: [web()],
    breaks: ['Deployment/reports next-start'],
  },
  'cron-job-loses-config': {
    old: [configMap('settings'), cronJob('nightly', loads(settings))],
    new: [cronJob('nightly', loads(settings))],
    breaks: ['CronJob/nightly next-start'],
  },
  'service-account-missing': {
    tool: 'kubectl',
    old: [web()],
    new: [web({ pod: { serviceAccountName: 'shop' } })],
    breaks: NOW,
  },
  'claim-missing': { old: [web()], new: [web(mounts({ persistentVolumeClaim: { claimName: 'data' } }))], breaks: NOW },
  'storage-class-missing': {
    new: [
      statefulSet('db', { spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec('ssd') }] } }),
    ],
    breaks: ['StatefulSet/db now'],
  },
  'image-name-invalid': { old: [web()], new: [web(image('1.2+build5'))], breaks: NOW },
  // Admission of pods
  'pod-security-refuses': {
    labels: { 'pod-security.kubernetes.io/enforce': 'baseline' },
    old: [web()],
    new: [web({ pod: { hostNetwork: true } })],
    breaks: NOW,
  },
  'limit-range-refuses': {
    beside: [limitRange({ max: { cpu: '1' } })],
    old: [web(cpu('100m'))],
    new: [web(cpu('2'))],
    breaks: NOW,
  },
  'quota-wants-requests': {
    beside: [quota({ 'requests.cpu': '4' })],
    old: [web(cpu('100m'))],
    new: [web()],
    breaks: NOW,
  },
  'quota-too-small': {
    beside: [quota({ pods: '3' })],
    old: [web()],
    new: [web({ spec: { replicas: 5 } })],
    breaks: NOW,
  },
  'priority-class-missing': {
    old: [daemonSet('agent')],
    new: [daemonSet('agent', { pod: { priorityClassName: 'hihg' } })],
    breaks: ['DaemonSet/agent now'],
  },
  // Scheduling
  'no-node-has-label': { old: [web()], new: [web({ pod: { nodeSelector: { pool: 'arm' } } })], breaks: NOW },
  'taint-not-tolerated': { old: [web()], new: [web({ pod: { nodeSelector: { pool: 'gpu' } } })], breaks: NOW },
  'larger-than-any-node': { old: [web()], new: [web(asks({ requests: { memory: '512Gi' } }))], breaks: NOW },
  'surge-has-no-node': { old: [web({ pod: apart })], new: [web({ pod: apart, ...image(2) })], breaks: NOW },
  // Traffic and scaling
  'selector-matches-nothing': {
    old: [web(), service('web', { app: 'web' })],
    new: [web(), service('web', { app: 'shop' })],
    breaks: ['Service/web now'],
  },
  'named-port-renamed': {
    old: [web(port('http')), service('web', { app: 'web' }, { targetPort: 'http' })],
    new: [web(port('web')), service('web', { app: 'web' }, { targetPort: 'http' })],
    breaks: ['Service/web now'],
  },
  'ingress-loses-service': {
    beside: [ingress('public', 'web')],
    old: [web(), service('web', { app: 'web' })],
    new: [web(), service('shop', { app: 'web' })],
    breaks: ['Ingress/public now'],
  },
  'autoscaler-loses-target': {
    old: [web(), autoscaler('web', 'web')],
    new: [deployment('shop'), autoscaler('web', 'web')],
    breaks: ['HorizontalPodAutoscaler/web now'],
  },
  // The command waits, and so fails
  'wait-times-out': {
    args: ['--wait', '--timeout', '10s'],
    old: [web()],
    new: [web(password())],
    breaks: NOW,
    fails: true,
  },
  'hook-runs-before-its-secret': {
    args: ['--timeout', '10s'],
    old: [web()],
    new: [web(), secret('db'), hook('pre-upgrade', job('migrate', password()))],
    breaks: ['Job/migrate now'],
    fails: true,
  },
  // More of each kind
  'projected-key-removed': {
    old: [configMap('settings'), web(projected)],
    new: [configMap('settings', { other: 'x' }), web(projected)],
    breaks: NEXT,
  },
  'init-container-misses-secret': {
    old: [web()],
    new: [
      web({
        pod: {
          initContainers: [
            { name: 'init', image: 'registry.example/init:1', envFrom: [{ secretRef: { name: 'db' } }] },
          ],
        },
      }),
    ],
    breaks: NOW,
  },
  'service-account-deleted': {
    old: [serviceAccount('shop'), web({ pod: { serviceAccountName: 'shop' } })],
    new: [web({ pod: { serviceAccountName: 'shop' } })],
    breaks: NEXT,
  },
  'claim-deleted-in-use': { old: [claim('data'), web(data)], new: [web(data)], breaks: NEXT },
  'claim-has-no-class': { old: [web()], new: [claim('data', 'ssd'), web(data)], breaks: NOW },
  'priority-class-deleted': {
    beside: [deployment('reports', { pod: { priorityClassName: 'gone' } })],
    old: [priorityClass('gone'), web()],
    new: [web()],
    breaks: ['Deployment/reports next-start'],
  },
  'runtime-class-missing': { old: [web()], new: [web({ pod: { runtimeClassName: 'sandbox' } })], breaks: NOW },
  'non-root-as-root': {
    old: [web()],
    new: [web({ pod: { securityContext: { runAsNonRoot: true } }, container: { securityContext: { runAsUser: 0 } } })],
    breaks: NOW,
  },
  'job-misses-secret': { old: [web()], new: [web(), job('seed', password())], breaks: ['Job/seed now'] },
  'cron-job-refused': {
    labels: BASELINE,
    old: [cronJob('nightly')],
    new: [cronJob('nightly', onHost)],
    breaks: ['CronJob/nightly next-start'],
  },
  'policy-refuses': {
    beside: podPolicy('policy-refuses', "!object.spec.containers[0].image.endsWith(':2')"),
    old: [web()],
    new: [web(image(2))],
    breaks: NOW,
  },
  'refused-behind-new-account': {
    labels: BASELINE,
    old: [web()],
    new: [serviceAccount('shop'), web({ pod: { hostNetwork: true, serviceAccountName: 'shop' } })],
    breaks: NOW,
  },
  'new-limit-range': { old: [web(cpu('2'))], new: [limitRange({ max: { cpu: '1' } }), web(cpu('2'))], breaks: NEXT },
  'default-limit-below-request': {
    beside: [limitRange({ default: { cpu: '100m' } })],
    old: [web()],
    new: [web(asks({ requests: { cpu: '1' } }))],
    breaks: NOW,
  },
  'quota-has-no-surge': { beside: [quota({ pods: '2' })], old: [web()], new: [web(image(2))], breaks: NOW },
  // While pods end, the quota controller can miscount and let one more in. So the quota is short by several.
  'quota-lowered': {
    old: [quota({ pods: '9' }), web(replicas(6))],
    new: [quota({ pods: '1' }), web(replicas(6))],
    breaks: NEXT,
  },
  'refused-behind-service': {
    labels: BASELINE,
    new: [web(onHost), service('web', { app: 'web' })],
    breaks: [...NOW, 'Service/web now'],
  },
  'more-replicas-than-nodes': { old: [web({ pod: apart })], new: [web({ pod: apart, ...replicas(3) })], breaks: NOW },
  'surge-has-no-memory': { old: [web(memory('130Gi'))], new: [web(all(memory('130Gi'), image(2)))], breaks: NOW },
  'surge-has-no-host-port': { old: [web(hostPort(7001))], new: [web(all(hostPort(7001), image(2)))], breaks: NOW },
  'host-port-taken': {
    isRaceOnRestart: true,
    beside: [daemonSet('agent', hostPort(7002))],
    old: [web()],
    new: [web(), daemonSet('second', hostPort(7002))],
    breaks: ['DaemonSet/second now'],
  },
  'daemon-loses-its-nodes': {
    old: [daemonSet('agent')],
    new: [daemonSet('agent', { pod: { nodeSelector: { pool: 'arm' } } })],
    breaks: ['DaemonSet/agent now'],
  },
  'spread-over-unknown-label': { old: [web()], new: [web(spread('rack'))], breaks: NOW },
  'spread-counts-tainted-node': { new: [web(all(spread('kubernetes.io/hostname'), replicas(3)))], breaks: NOW },
  'affinity-finds-no-pod': { old: [web()], new: [web(near('podAffinity', 'cache'))], breaks: NOW },
  'anti-affinity-everywhere': {
    isRaceOnRestart: true,
    beside: [daemonSet('agent')],
    old: [web()],
    new: [web(near('podAntiAffinity', 'agent'))],
    breaks: NOW,
  },
  'pods-lose-label': {
    beside: [service('front', { tier: 'front' })],
    old: [web({ labels: { tier: 'front' } })],
    new: [web()],
    breaks: ['Service/front now'],
  },
  'service-loses-workload': {
    old: [web(), service('web', { app: 'web' })],
    new: [service('web', { app: 'web' })],
    breaks: ['Service/web now'],
  },
  'scaled-to-zero-behind-service': {
    old: [web(), service('web', { app: 'web' })],
    new: [web(replicas(0)), service('web', { app: 'web' })],
    breaks: ['Service/web now'],
  },
  'ingress-loses-port': {
    old: [web(), service('web', { app: 'web' }), ingress('public', 'web')],
    new: [web(), service('web', { app: 'web' }, { port: 8080 }), ingress('public', 'web')],
    breaks: ['Ingress/public now'],
  },
  'stuck-rollout-keeps-port': {
    old: [web(port('http')), service('web', { app: 'web' }, { targetPort: 'http' })],
    new: [web(all(port('web'), password())), service('web', { app: 'web' }, { targetPort: 'http' })],
    breaks: NOW,
  },
  'wait-precedes-post-hook': {
    args: WAIT,
    old: [web()],
    new: [web(password()), hook('post-upgrade', secret('db'))],
    breaks: NOW,
    fails: true,
  },
  'wait-meets-old-fault': {
    args: WAIT,
    old: [web(password())],
    new: [web(password()), configMap('settings')],
    fails: true,
  },
  'wait-passes-over-job': {
    args: WAIT_LONG,
    old: [web()],
    new: [web(), job('seed', password())],
    breaks: ['Job/seed now'],
  },
  'wait-for-jobs': {
    args: [...WAIT, '--wait-for-jobs'],
    old: [web()],
    new: [web(), job('seed', password())],
    breaks: ['Job/seed now'],
    fails: true,
  },
  'wait-passes-over-next-start': {
    args: WAIT_LONG,
    old: [secret('db'), web(password())],
    new: [web(password())],
    breaks: NEXT,
  },
  'helm-3-waits': { helm: 3, args: WAIT, old: [web()], new: [web(password())], breaks: NOW, fails: true },
  'helm-3-spares-one-pod': {
    helm: 3,
    args: WAIT_LONG,
    old: [web(loneOne)],
    new: [web(all(loneOne, password()))],
    breaks: NOW,
  },
  'helm-4-spares-none': {
    args: WAIT,
    old: [web(loneOne)],
    new: [web(all(loneOne, password()))],
    breaks: NOW,
    fails: true,
  },
  // No alarm
  'fine-image-bump': {
    old: [web(), service('web', { app: 'web' }), ingress('public', 'web')],
    new: [web(image(2)), service('web', { app: 'web' }), ingress('public', 'web')],
  },
  'fine-all-come-together': {
    old: [web()],
    new: [
      secret('db'),
      serviceAccount('shop'),
      claim('data'),
      web({ ...password(), pod: { serviceAccountName: 'shop' } }),
      deployment('store', mounts({ persistentVolumeClaim: { claimName: 'data' } })),
    ],
  },
  'fine-optional-key': { old: [web()], new: [web(password({ optional: true }))] },
  'fine-hook-makes-secret': { old: [web()], new: [hook('pre-upgrade', secret('db')), web(password())] },
  'fine-renamed-on-both-sides': {
    old: [configMap('settings'), web(loads(settings))],
    new: [configMap('settings-2'), web(loads({ configMapRef: { name: 'settings-2' } }))],
  },
  'fine-security-only-warns': {
    labels: { 'pod-security.kubernetes.io/warn': 'restricted' },
    old: [web()],
    new: [web(image(2))],
  },
  'fine-limit-range-fills-in': {
    beside: [quota({ 'requests.cpu': '4' }), limitRange({ defaultRequest: { cpu: '100m' } })],
    old: [web(cpu('100m'))],
    new: [web()],
  },
  'fine-taint-tolerated': {
    old: [web()],
    new: [web({ pod: { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'gpu', operator: 'Exists' }] } })],
  },
  'fine-no-replicas': { old: [web()], new: [web({ ...password(), spec: { replicas: 0 } })] },
  'fine-broken-before': {
    beside: [deployment('other', password()), service('stray', { app: 'gone' })],
    old: [web()],
    new: [web(image(2))],
  },
  'fine-post-hook-makes-secret': { old: [web()], new: [web(password()), hook('post-upgrade', secret('db'))] },
  'fine-volume-not-mounted': {
    old: [web()],
    new: [web({ pod: { volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] } })],
  },
  'fine-class-comes-along': {
    old: [web()],
    new: [priorityClass('along'), web({ pod: { priorityClassName: 'along' } })],
  },
  'fine-policy-asks-who': {
    beside: podPolicy('fine-policy-asks-who', "request.userInfo.username != 'planner'"),
    old: [web()],
    new: [web(image(2))],
  },
  'fine-policy-wants-owner': {
    beside: podPolicy('fine-policy-wants-owner', 'has(object.metadata.ownerReferences)'),
    old: [web()],
    new: [web(image(2))],
  },
  'fine-limit-range-raised': {
    old: [limitRange({ max: { cpu: '1' } }), web(cpu('1'))],
    new: [limitRange({ max: { cpu: '4' } }), web(cpu('2'))],
  },
  'fine-quota-recreate': {
    beside: [quota({ pods: '2' })],
    old: [web(recreating)],
    new: [web(all(recreating, image(2)))],
  },
  'fine-quota-raised': { old: [quota({ pods: '2' }), web()], new: [quota({ pods: '5' }), web(replicas(4))] },
  'fine-one-may-be-unavailable': {
    old: [web(all({ pod: apart }, rolling({ maxUnavailable: 1 })))],
    new: [web(all({ pod: apart }, rolling({ maxUnavailable: 1 }), image(2)))],
  },
  'fine-spread-over-zones': {
    old: [web(spread('topology.kubernetes.io/zone'))],
    new: [web(all(spread('topology.kubernetes.io/zone'), image(2)))],
  },
  'fine-spread-honours-taints': {
    new: [web(all(spread('kubernetes.io/hostname', { nodeTaintsPolicy: 'Honor' }), replicas(3)))],
  },
  'fine-affinity-comes-along': { old: [web()], new: [deployment('cache'), web(near('podAffinity', 'cache'))] },
  'fine-workload-renamed': {
    old: [web({ labels: { tier: 'front' } }), service('front', { tier: 'front' })],
    new: [deployment('shop', { labels: { tier: 'front' } }), service('front', { tier: 'front' })],
  },
  'fine-service-for-one-pod': {
    new: [statefulSet('db'), service('first', { 'statefulset.kubernetes.io/pod-name': 'db-0' })],
  },
  'fine-stateful-set': {
    new: [
      statefulSet('db', {
        spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec() }] },
        container: data.container,
      }),
    ],
  },
  'fine-hook-runs': {
    args: WAIT_LONG,
    old: [secret('db'), web()],
    new: [secret('db'), web(image(2)), hook('pre-upgrade', job('migrate', password()))],
  },
};
