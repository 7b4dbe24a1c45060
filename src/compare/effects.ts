import { equal, getIn, listAt, own, stringAt, type Json } from '../objects/json.js';
import { groupKindOf, type KubeObject } from '../objects/object.js';
import { widensRbac } from '../objects/rbac.js';
import type { Sides } from '../objects/sides.js';
import { DATA_KINDS } from '../plan/data-kinds.js';
import { EFFECTS, type Action, type Effect, type LostData } from '../plan/types.js';

interface Transition {
  readonly action: Action;
  readonly before: KubeObject | null;
  readonly after: KubeObject | null;
  /** For a definition or a namespace, where its objects were counted. */
  readonly lostData?: LostData;
}

type Test = (kind: string, transition: Transition) => boolean;

const WORKLOADS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps'];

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
  const { action, before, after, lostData } = transition;
  if (lostData) return lostData.objects > 0;
  const deletesClaims = (object: Json, when: string): boolean =>
    stringAt(object, 'spec', 'persistentVolumeClaimRetentionPolicy', when) === 'Delete' &&
    listAt(object, 'spec', 'volumeClaimTemplates').length > 0;
  if (action === 'delete' || action === 'replace') {
    return DATA_KINDS.includes(kind) || deletesClaims(before, 'whenDeleted');
  }
  return deletesClaims(after, 'whenScaled') && scalesDown(kind, transition);
};

const scalesDown: Test = (kind, { before, after }) => {
  const fields = kind === 'HorizontalPodAutoscaler.autoscaling' ? ['minReplicas', 'maxReplicas'] : ['replicas'];
  return fields.some((field) => {
    const was = getIn(before, ['spec', field]);
    const is = getIn(after, ['spec', field]);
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
  const balancers = ranges.length > 0 ? ranges.map((range) => `balancer ${String(range)}`) : ['balancer'];
  const routes = [
    ...listAt(object, 'spec', 'externalIPs').map(String),
    ...(type === 'NodePort' || type === 'LoadBalancer' ? ['node'] : []),
    ...(type === 'LoadBalancer' ? balancers : []),
  ];
  const ports = listAt(object, 'spec', 'ports').map((port) => String(own(port, 'port')));
  // A rule may have hidden the ports, and the way in is there all the same.
  return routes.flatMap((route) => (ports.length > 0 ? ports : ['any']).map((port) => `${port} ${route}`));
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

/** A change's effects once rules have made `ruled` of its sides. What a rule hides has no effects. */
export function effectsLeft(change: Transition & { readonly effects: readonly Effect[] }, ruled: Sides): Effect[] {
  const { action, effects } = change;
  if (ruled.before === change.before && ruled.after === change.after) return [...effects];
  const effectsBetween = ({ before, after }: Sides): Effect[] => effectsOf({ action, before, after });
  const whole = effectsBetween(change);
  const left = effectsBetween(ruled);
  const schemasOf = (definition: Json): readonly Json[] =>
    listAt(definition, 'spec', 'versions').map((version) => own(version, 'schema') ?? null);
  const isLeft = (effect: Effect): boolean => {
    // An effect that even the whole sides do not show rests on a masked value.
    if (effect !== 'loses-data') return left.includes(effect) || !whole.includes(effect);
    // To hide what makes a deletion or a scaling down costly does not hide that it happens.
    const isDeletion = action === 'delete' || action === 'replace';
    return isDeletion || left.includes('scales-down') || !equal(schemasOf(ruled.before), schemasOf(ruled.after));
  };
  return effects.filter(isLeft);
}
