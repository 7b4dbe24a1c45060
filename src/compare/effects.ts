import { equal, getIn, listAt, own, stringAt, type Json } from '../objects/json.js';
import { groupKindOf, type KubeObject } from '../objects/object.js';
import { EFFECTS, type Action, type Effect } from '../plan/types.js';
import { widensRbac } from './rbac.js';

export interface Transition {
  readonly action: Action;
  readonly before: KubeObject | null;
  readonly after: KubeObject | null;
}

type Test = (kind: string, transition: Transition) => boolean;

const WORKLOADS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps'];
const HOLD_DATA = [
  'PersistentVolumeClaim',
  'PersistentVolume',
  'Namespace',
  'CustomResourceDefinition.apiextensions.k8s.io',
];

const restartsPods: Test = (kind, { action, before, after }) => {
  if (!before || !after) return false;
  const differs = (...keys: string[]): boolean => !equal(getIn(before, keys), getIn(after, keys));
  if (kind === 'Pod') return action === 'replace' || differs('spec', 'containers');
  if (!WORKLOADS.includes(kind) || getIn(after, ['spec', 'replicas']) === 0) return false;
  const waits =
    getIn(after, ['spec', 'paused']) === true || stringAt(after, 'spec', 'updateStrategy', 'type') === 'OnDelete';
  return action === 'replace' || (!waits && differs('spec', 'template'));
};

const losesData: Test = (kind, transition) => {
  const { action, before, after } = transition;
  const deletesClaims = (object: Json, when: string): boolean =>
    stringAt(object, 'spec', 'persistentVolumeClaimRetentionPolicy', when) === 'Delete' &&
    listAt(object, 'spec', 'volumeClaimTemplates').length > 0;
  if (action === 'delete' || action === 'replace')
    return HOLD_DATA.includes(kind) || deletesClaims(before, 'whenDeleted');
  return deletesClaims(after, 'whenScaled') && scalesDown(kind, transition);
};

const scalesDown: Test = (kind, { before, after }) => {
  const fields = kind === 'HorizontalPodAutoscaler.autoscaling' ? ['minReplicas', 'maxReplicas'] : ['replicas'];
  return fields.some((field) => {
    const [was, is] = [getIn(before, ['spec', field]), getIn(after, ['spec', field])];
    return typeof was === 'number' && typeof is === 'number' && is < was;
  });
};

/** The ways in from outside the cluster that an object opens. */
function entrances(kind: string, object: KubeObject | null): string[] {
  if (kind === 'Ingress.networking.k8s.io') {
    const hosts = listAt(object, 'spec', 'rules').map((rule) => stringAt(rule, 'host') ?? '*');
    return getIn(object, ['spec', 'defaultBackend']) ? [...hosts, '*'] : hosts;
  }
  if (kind !== 'Service') return [];
  const type = stringAt(object, 'spec', 'type');
  const ranges = listAt(object, 'spec', 'loadBalancerSourceRanges');
  const routes = [
    ...listAt(object, 'spec', 'externalIPs'),
    ...(type === 'NodePort' || type === 'LoadBalancer' ? ['node'] : []),
    ...(type !== 'LoadBalancer'
      ? []
      : ranges.length > 0
        ? ranges.map((range) => `balancer ${String(range)}`)
        : ['balancer']),
  ];
  return routes.flatMap((route) =>
    listAt(object, 'spec', 'ports').map((port) => `${String(own(port, 'port'))} ${String(route)}`),
  );
}

const exposesService: Test = (kind, { before, after }) => {
  const open = new Set(entrances(kind, before));
  // A balancer that was open to all already let in any narrower range.
  return entrances(kind, after).some(
    (entrance) => !open.has(entrance) && !open.has(entrance.replace(/(balancer) .*/, '$1')),
  );
};

const TESTS: Readonly<Record<Effect, Test>> = {
  'loses-data': losesData,
  'widens-rbac': (kind, { before, after }) => widensRbac(kind, before, after),
  'exposes-service': exposesService,
  'scales-down': scalesDown,
  'restarts-pods': restartsPods,
};

export function effectsOf(transition: Transition): Effect[] {
  const object = transition.after ?? transition.before;
  if (!object || transition.action === 'unchanged' || transition.action === 'orphan') return [];
  return EFFECTS.filter((effect) => TESTS[effect](groupKindOf(object), transition));
}
