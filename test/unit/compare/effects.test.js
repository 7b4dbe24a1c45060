import { expect, test } from 'vitest';
import { effectsOf } from '../../../src/compare/effects.js';
import { exitCodeOf } from '../../../src/plan/gates.js';
import { deployment, service } from '../../support/objects.js';

const object = (apiVersion, kind, fields) => ({ apiVersion, kind, metadata: { name: 'a' }, ...fields });
const role = (...rules) =>
  object('rbac.authorization.k8s.io/v1', 'Role', {
    rules: rules.map((rule) => ({ apiGroups: [''], resources: ['pods'], ...rule })),
  });
const binding = (...names) =>
  object('rbac.authorization.k8s.io/v1', 'RoleBinding', {
    roleRef: { name: 'r' },
    subjects: names.map((name) => ({ kind: 'User', name })),
  });
const balancer = (...loadBalancerSourceRanges) => service('a', { type: 'LoadBalancer', loadBalancerSourceRanges });
const image = (tag, spec) => deployment('a', { container: { image: tag }, ...spec });

test.each([
  ['a new image', image('1'), image('2'), ['restarts-pods']],
  ['a new image while paused', image('1'), image('2', { paused: true }), []],
  ['more replicas', image('1', { replicas: 1 }), image('1', { replicas: 2 }), []],
  ['no replicas', image('1', { replicas: 1 }), image('2', { replicas: 0 }), ['scales-down']],
  ['a deleted claim', object('v1', 'PersistentVolumeClaim'), null, ['loses-data']],
  ['a deleted namespace', object('v1', 'Namespace'), null, ['loses-data']],
  ['a deleted Deployment', image('1'), null, []],
  ['a new verb', role({ verbs: ['get'] }), role({ verbs: ['get', 'delete'] }), ['widens-rbac']],
  ['a narrowed wildcard', role({ verbs: ['*'] }), role({ verbs: ['get'] }), []],
  ['rules merely regrouped', role({ verbs: ['get'] }, { verbs: ['list'] }), role({ verbs: ['list', 'get'] }), []],
  ['names no longer listed', role({ verbs: ['get'], resourceNames: ['a'] }), role({ verbs: ['get'] }), ['widens-rbac']],
  ['a new subject', binding('a'), binding('b', 'a'), ['widens-rbac']],
  ['one subject fewer', binding('a', 'b'), binding('a'), []],
  ['a node port', service('a'), service('a', { type: 'NodePort' }), ['exposes-service']],
  ['source ranges lifted', balancer('10.0.0.0/8'), balancer(), ['exposes-service']],
  ['source ranges added', balancer(), balancer('10.0.0.0/8'), []],
  ['a new internal Service', null, service('a'), []],
])('%s', (_, before, after, effects) => {
  const ofExisting = after ? 'update' : 'delete';
  expect(effectsOf({ action: before ? ofExisting : 'create', before, after })).toEqual(effects);
});

test('exit codes rank 1, 3, 4, 2', () => {
  const target = {
    complete: true,
    releases: [],
    drift: [],
    problems: [],
    changes: [{ action: 'replace', effects: [], fields: [] }],
  };
  const failing = { ...target, problems: [{ severity: 'error' }] };
  const exit = (targets, failOn) => exitCodeOf({ mode: 'server', targets }, { failOn, detailedExitcode: true });
  expect([
    exit([failing, { ...target, complete: false }], ['delete']),
    exit([failing], ['delete']),
    exit([target], ['delete']),
    exit([target], ['create']),
    exit([{ ...target, changes: [] }], ['delete']),
  ]).toEqual([1, 3, 4, 2, 0]);
});
