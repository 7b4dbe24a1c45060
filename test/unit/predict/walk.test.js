// How far a command gets, given the verdict on each step by itself.
import { describe, expect, test } from 'vitest';
import { problemOf } from '../../../src/plan/problems.js';
import { configMap, deployment, service } from '../../support/objects.js';
import { objectOf } from '../../support/steps.js';
import { deleting, judged, walked } from '../../support/walks.js';

const DENIED = problemOf('admission-denied', 'no');
const fine = (name, step) => judged(configMap(name), step);
const refused = (name, step, verdict) => judged(configMap(name), step, { problems: [DENIED], ...verdict });
const refTo = (name) => fine(name).step.ref;

test.each([
  ['nothing fails', [fine('a'), fine('b', { needsSuccess: true })], 'applied applied'],
  [
    'a warning stops nothing',
    [judged(configMap('a'), { onFailure: 'stop' }, { problems: [problemOf('server-warning', 'old')] }), fine('b')],
    'applied applied',
  ],
  ['the tool goes on after a refusal', [refused('a'), fine('b')], 'rejected applied'],
  [
    'the tool stops at a refusal',
    [fine('a'), refused('b', { onFailure: 'stop' }), refused('c')],
    'applied rejected not-reached',
  ],
  [
    'pruning needs all before it to succeed',
    [refused('a'), fine('b'), fine('c', { needsSuccess: true })],
    'rejected applied not-reached',
  ],
  ['a later refusal does not undo pruning', [fine('a', { needsSuccess: true }), refused('b')], 'applied rejected'],
  [
    'waiting is passed on',
    [refused('a'), fine('b', { waitsFor: [refTo('a')] }), fine('c', { waitsFor: [refTo('b')] }), fine('d')],
    'rejected not-reached not-reached applied',
  ],
  [
    'a blocked step is not reached, even one that the server would refuse',
    [refused('a', { blocked: true })],
    'not-reached',
  ],
  [
    'the object that blocks the command is rejected',
    [fine('a', { blocked: true }), refused('b', { blocked: true, write: { mechanism: 'refuse', problem: DENIED } })],
    'not-reached rejected',
  ],
  [
    'a stop concerns its own release',
    [
      refused('a', { release: 'x', onFailure: 'stop' }),
      fine('b', { release: 'x' }),
      fine('c', { release: 'y', needsSuccess: true }),
    ],
    'rejected not-reached applied',
  ],
  [
    'a release that halts others spares its own steps, and those of no release',
    [
      refused('a', { release: 'x' }),
      fine('b', { release: 'x', haltsOthers: true }),
      fine('c', { release: 'y' }),
      fine('d'),
    ],
    'rejected applied not-reached applied',
  ],
  [
    'a release that succeeds halts nothing',
    [fine('a', { release: 'x', haltsOthers: true }), fine('b', { release: 'y' })],
    'applied applied',
  ],
  [
    'a refusal that the tool passes over fails nothing',
    [refused('a', { onFailure: 'ignore' }), fine('b', { needsSuccess: true })],
    'rejected applied',
  ],
  [
    'one refused deletion does not keep Helm from the next, but from its last hooks',
    [
      { ...deleting(configMap('a')), problems: [DENIED] },
      deleting(configMap('b'), { needsSuccess: 'of-writes' }),
      fine('c', { needsSuccess: true }),
    ],
    'rejected applied not-reached',
  ],
  [
    'a recovery runs though its release has stopped',
    [
      refused('a', { release: 'x', onFailure: 'stop' }),
      fine('b', { release: 'x', isRecovery: true, needsSuccess: true }),
    ],
    'rejected applied',
  ],
  [
    'a refusal after a deletion leaves its mark, and fails the command',
    [refused('a', {}, { leftHalfway: true }), fine('b', { needsSuccess: true })],
    'applied not-reached',
  ],
])('outcomes: %s', async (_, steps, outcomes) => {
  expect((await walked(steps)).map(({ outcome }) => outcome)).toEqual(outcomes.split(' '));
});

const OLD = configMap('a', { key: 'old' });
const NEW = configMap('a', { key: 'new' });
const stamped = (metadata) => ({ ...OLD, metadata: { ...OLD.metadata, ...metadata } });

test.each([
  ['absent', {}, { predicted: NEW }, 'create'],
  ['edited', { live: OLD }, { predicted: NEW }, 'update'],
  [
    'the same but for what the server stamps',
    { live: stamped({ resourceVersion: '1' }) },
    { predicted: OLD },
    'unchanged',
  ],
  ['the same, and refused', { live: OLD }, { predicted: OLD, problems: [DENIED] }, 'update'],
  ['there, and POSTed all the same', { live: OLD, write: { mechanism: 'create' } }, { predicted: OLD }, 'create'],
  ['deleted and created', { live: OLD }, { predicted: OLD, recreated: true }, 'replace'],
  ['deleted', { live: OLD }, { predicted: null }, 'delete'],
  ['gone already', {}, { predicted: null }, 'unchanged'],
  ['gone already, which the tool refuses', {}, { predicted: null, problems: [DENIED] }, 'delete'],
  [
    'being deleted already',
    { live: stamped({ deletionTimestamp: '2030-01-01T00:00:00Z' }), write: { mechanism: 'delete' } },
    { predicted: null },
    'unchanged',
  ],
  [
    'being deleted, and let go by its last finalizer',
    { live: stamped({ deletionTimestamp: '2030-01-01T00:00:00Z' }) },
    { predicted: null },
    'delete',
  ],
  ['let go', { live: OLD, orphan: true }, { predicted: OLD }, 'orphan'],
  ['let go, and gone already', { orphan: true }, { predicted: null }, 'unchanged'],
])('the action for an object that is %s', async (_, step, verdict, action) => {
  expect((await walked([judged(NEW, step, verdict)]))[0].action).toBe(action);
});

const codesOf = async (steps, objects) =>
  (await walked(steps, objects)).map(({ problems }) => problems.map(({ code }) => code).join() || 'fits');

describe('node ports', () => {
  const asking = (name, ...ports) =>
    service(name, { type: 'NodePort', ports: ports.map((nodePort) => ({ port: 80, nodePort })) });

  test.each([
    ['differ', [judged(asking('a', 30001)), judged(asking('b', 30002))], 'fits fits'],
    ['clash', [judged(asking('a', 30001)), judged(asking('b', 30001))], 'fits invalid-object'],
    ['are left to the server', [judged(asking('a', 0)), judged(asking('b', 0))], 'fits fits'],
    [
      'are asked for by a refused Service',
      [judged(asking('a', 30001), {}, { problems: [DENIED] }), judged(asking('b', 30001))],
      'admission-denied fits',
    ],
    [
      'are asked for by one that clashes on another',
      [judged(asking('a', 30001)), judged(asking('b', 30001, 30002)), judged(asking('c', 30002))],
      'fits invalid-object fits',
    ],
    [
      'are held by a hook',
      [judged(asking('a', 30001), { hook: {} }), judged(asking('b', 30001))],
      'fits invalid-object',
    ],
    [
      'were held by a hook that has gone',
      [judged(asking('a', 30001), { hook: {} }), deleting(asking('a', 30001)), judged(asking('b', 30001))],
      'fits fits fits',
    ],
    [
      'were only picked by a dry run',
      [judged(asking('a', 0), {}, { predicted: asking('a', 30001) }), judged(asking('b', 30001))],
      'fits fits',
    ],
  ])('that %s', async (_, steps, codes) => {
    expect(await codesOf(steps)).toEqual(codes.split(' '));
  });
});

test.each([
  ['another Service holds it', [], 'invalid-object'],
  ['its holder is deleted first', [deleting(service('holder', { clusterIP: '10.0.0.7' }))], 'fits'],
])('a cluster IP that is asked for, where %s', async (_, earlier, code) => {
  const steps = [...earlier, judged(service('a', { clusterIP: '10.0.0.7' }))];
  expect((await codesOf(steps, [service('holder', { clusterIP: '10.0.0.7' })])).at(-1)).toBe(code);
});

describe('a quota', () => {
  const quota = (hard, used = {}, spec = {}) =>
    objectOf('v1', 'ResourceQuota', 'limits', { metadata: { namespace: 'shop' }, spec, status: { hard, used } });
  const inShop = (one) => ({ ...one, step: { ...one.step, ref: { namespace: 'shop', ...one.step.ref } } });
  const claim = (name, storage, storageClassName) =>
    objectOf('v1', 'PersistentVolumeClaim', name, { spec: { storageClassName, resources: { requests: { storage } } } });
  const wanting = (cpu, more) => ({ resources: { requests: { cpu } }, ...more });
  const pod = (spec) => objectOf('v1', 'Pod', 'a', { spec });
  const balancer = (more) => service('a', { type: 'LoadBalancer', ...more });
  const TWO_MAPS = [fine('a'), fine('b')];

  test.each([
    ['is spent step by step', quota({ configmaps: '2' }, { configmaps: '1' }), TWO_MAPS, 'fits quota-exceeded'],
    ['may be filled exactly', quota({ 'count/configmaps': '2' }), TWO_MAPS, 'fits fits'],
    ['counts by group', quota({ 'count/deployments.apps': '0' }), [judged(deployment('a'))], 'quota-exceeded'],
    [
      'is not charged for an update',
      quota({ configmaps: '1' }, { configmaps: '1' }),
      [judged(NEW, { live: OLD })],
      'fits',
    ],
    ['is not charged for a hook', quota({ configmaps: '1' }), [fine('a', { hook: {} }), fine('b')], 'fits fits'],
    [
      'is not charged for what is refused',
      quota({ configmaps: '1' }),
      [refused('a'), fine('b')],
      'admission-denied fits',
    ],
    [
      'is not credited a deletion at once',
      quota({ configmaps: '1' }, { configmaps: '1' }),
      [judged(OLD, { live: OLD }, { predicted: null }), fine('b')],
      'fits quota-exceeded',
    ],
    [
      'holds in its own namespace',
      quota({ configmaps: '0' }),
      [judged(configMap('a', {}, { namespace: 'other' }))],
      'fits',
    ],
    [
      'with a scope is left to the server',
      quota({ pods: '0' }, {}, { scopes: ['BestEffort'] }),
      [judged(pod({}))],
      'fits',
    ],
    [
      'is charged the growth of a claim',
      quota({ 'requests.storage': '3Gi' }, { 'requests.storage': '1Gi' }),
      [judged(claim('a', '2Gi'), { live: claim('a', '1Gi') }), judged(claim('b', '1025Mi')), judged(claim('c', '1Gi'))],
      'fits quota-exceeded fits',
    ],
    [
      'counts storage by class',
      quota({ 'fast.storageclass.storage.k8s.io/requests.storage': '1Gi' }),
      [judged(claim('a', '2Gi', 'slow')), judged(claim('b', '2Gi', 'fast'))],
      'fits quota-exceeded',
    ],
    [
      "counts a load balancer's node ports",
      quota({ 'services.nodeports': '0' }),
      [judged(balancer()), judged(balancer({ allocateLoadBalancerNodePorts: false }))],
      'quota-exceeded fits',
    ],
    [
      'counts load balancers',
      quota({ 'services.loadbalancers': '0' }),
      [judged(balancer()), judged(service('b'))],
      'quota-exceeded fits',
    ],
    [
      'takes init containers one at a time',
      quota({ cpu: '1' }),
      [judged(pod({ containers: [wanting('1')], initContainers: [wanting('1'), wanting('1')] }))],
      'fits',
    ],
    [
      'takes the largest init container',
      quota({ cpu: '1' }),
      [judged(pod({ containers: [wanting('1')], initContainers: [wanting('2')] }))],
      'quota-exceeded',
    ],
    [
      'adds sidecars',
      quota({ 'requests.cpu': '1' }),
      [judged(pod({ containers: [wanting('1')], initContainers: [wanting('1m', { restartPolicy: 'Always' })] }))],
      'quota-exceeded',
    ],
  ])('%s', async (_, limits, steps, codes) => {
    expect(await codesOf(steps.map(inShop), [limits])).toEqual(codes.split(' '));
  });

  test('says what the sum would reach', async () => {
    const limits = quota({ 'requests.storage': '3Gi' }, { 'requests.storage': '1Gi' });
    const [, second] = await walked([judged(claim('a', '2Gi')), judged(claim('b', '1Gi'))].map(inShop), [limits]);
    expect(second.outcome).toBe('rejected');
    expect(second.problems[0].message).toMatch(/"limits" allows requests.storage=3Gi, .* reach 4Gi$/);
  });
});

describe('values that only the real run picks', () => {
  const at = (clusterIP) => service('a', { clusterIP });
  const nodePort = (port) => service('a', { ports: [{ name: 'http', port: 80, nodePort: port }] });
  const job = (labels) => objectOf('batch/v1', 'Job', 'a', { metadata: { labels } });
  const password = (field, value) => objectOf('v1', 'Secret', 'a', { [field]: { password: value } });
  const generated = (name) => configMap(name, {}, { generateName: 'a-' });

  test.each([
    ['a new address', service('a'), {}, { predicted: at('10.0.0.1') }, ['/spec/clusterIP']],
    ['an address that is asked for', at('10.0.0.1'), {}, {}, []],
    ['an address that is kept', service('a'), { live: at('10.0.0.1') }, { predicted: at('10.0.0.1') }, []],
    [
      'the address of a Service made anew',
      service('a'),
      { live: at('10.0.0.1') },
      { predicted: at('10.0.0.1'), recreated: true },
      ['/spec/clusterIP'],
    ],
    ['no address', service('a'), {}, { predicted: at('None') }, []],
    ['a new node port', service('a'), {}, { predicted: nodePort(30001) }, ['/spec/ports/0/nodePort']],
    ["a Job's uid", job({}), {}, { predicted: job({ 'controller-uid': 'u' }) }, ['/metadata/labels/controller-uid']],
    [
      'a random value in stringData',
      password('stringData', 'x'),
      { unknown: ['/stringData/password'] },
      { predicted: password('data', 'eA==') },
      ['/data/password'],
    ],
    ['a generated name', generated(''), {}, { predicted: generated('a-x7k2p') }, ['/metadata/name']],
  ])('%s', async (_, object, step, verdict, pointers) => {
    expect((await walked([judged(object, step, verdict)]))[0].unknown).toEqual(pointers);
  });
});
