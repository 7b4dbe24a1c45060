// What the steps of one command mean for each other, which no dry run can see.
import { describe, expect, test } from 'vitest';
import { changesRulesFor } from '../../../src/merge/structural.js';
import { problemOf } from '../../../src/plan/problems.js';
import { admissionChanges } from '../../../src/predict/admission/admission.js';
import { podSecurityBreaches } from '../../../src/predict/admission/pod-standards.js';
import { netResults } from '../../../src/predict/net.js';
import { configMap, deployment } from '../../support/objects.js';
import { definitionOf, objectOf, widget } from '../../support/steps.js';
import { deleting, judged, walked } from '../../support/walks.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const IN_SHOP = { namespace: 'shop' };
const shop = (labels = {}) => objectOf('v1', 'Namespace', 'shop', { metadata: { labels } });
const pod = (spec) => objectOf('v1', 'Pod', 'a', { metadata: IN_SHOP, spec });
const refusal = (code, message) => ({ problems: [problemOf(code, message)] });

/** The last step's problems, and whether it is unverified. */
async function fateOfLast(steps, objects) {
  const { problems, unverified } = (await walked(steps, objects)).at(-1);
  return [...problems.map(({ severity, code }) => `${severity} ${code}`), ...(unverified ? ['unverified'] : [])].join(
    ', ',
  );
}

describe('a change to admission', () => {
  const rule = (group, resource, operation = '*') => ({
    apiGroups: [group],
    resources: [resource],
    operations: [operation],
  });
  const webhook = (rules, more, kind = 'Validating') =>
    objectOf(ADMISSION, `${kind}WebhookConfiguration`, 'guard', {
      webhooks: [{ name: 'check.example', rules, ...more }],
    });
  const policy = (...resourceRules) =>
    objectOf(ADMISSION, 'ValidatingAdmissionPolicy', 'guard', { spec: { matchConstraints: { resourceRules } } });
  const EVERYTHING = [rule('*', '*')];
  const ANYTHING = webhook(EVERYTHING);
  const MAP = judged(configMap('a', {}, IN_SHOP));
  const WEB = judged(deployment('web'));
  const GUARDED = { matchLabels: { guarded: 'yes' } };

  test.each([
    ['covers a later object', [judged(webhook([rule('apps', 'deployments')])), MAP, WEB], 'Deployment web'],
    ['covers several', [judged(ANYTHING), MAP, WEB], 'ConfigMap shop/a and 1 more object'],
    ['is a policy', [judged(policy(rule('', 'configmaps'))), MAP], 'ConfigMap shop/a'],
    [
      'is a LimitRange',
      [judged(objectOf('v1', 'LimitRange', 'a', { metadata: IN_SHOP, spec: {} })), WEB, judged(pod({}))],
      'Pod shop/a',
    ],
    ['covers another group', [judged(webhook([rule('apps', 'configmaps')])), MAP], undefined],
    ['covers another operation', [judged(webhook([rule('', 'configmaps', 'UPDATE')])), MAP], undefined],
    ['selects other objects', [judged(webhook(EVERYTHING, { objectSelector: GUARDED })), MAP], undefined],
    ['selects other namespaces', [judged(webhook(EVERYTHING, { namespaceSelector: GUARDED })), MAP], undefined],
    ['comes last', [MAP, judged(ANYTHING)], undefined],
    [
      'covers only what is not sent',
      [judged(ANYTHING), judged(configMap('a'), { write: { mechanism: 'none' } })],
      undefined,
    ],
    ['touches no rule', [judged(ANYTHING, { live: ANYTHING }), MAP], undefined],
  ])('that %s', async (_, steps, covered) => {
    const predictions = await walked(steps, [shop()]);
    const warning = { code: 'admission-changes', message: expect.stringContaining(`refuse ${covered}, written`) };
    expect(admissionChanges(predictions)).toMatchObject(covered ? [warning] : []);
    expect(predictions.some(({ unverified }) => unverified)).toBe(covered !== undefined);
  });

  const DENIED = { ...MAP, ...refusal('admission-denied', 'admission webhook "check.example" denied the request') };
  const DENIED_BY_OTHER = {
    ...MAP,
    ...refusal('admission-denied', 'admission webhook "other.example" denied the request'),
  };
  const SELECTIVE = webhook(EVERYTHING, { namespaceSelector: GUARDED });
  const relabel = (from, to) => judged(shop(to), { live: shop(from) });

  test.each([
    ['the refusing webhook is deleted first', [deleting(ANYTHING), DENIED], 'unverified'],
    [
      'the refusing webhook changes first',
      [judged(webhook(EVERYTHING, { timeoutSeconds: 5 }), { live: ANYTHING }), DENIED],
      'warning admission-denied, unverified',
    ],
    ['another webhook changes first', [judged(ANYTHING), DENIED_BY_OTHER], 'error admission-denied'],
    [
      'a mutating webhook comes first',
      [judged(webhook(EVERYTHING, {}, 'Mutating')), DENIED_BY_OTHER],
      'warning admission-denied, unverified',
    ],
    ['the namespace leaves the refusing webhook', [relabel({ guarded: 'yes' }, {}), DENIED], 'unverified'],
    ['the namespace comes under a webhook', [relabel({}, { guarded: 'yes' }), MAP], 'unverified'],
    ['the namespace gets some other label', [relabel({}, { team: 'a' }), MAP], ''],
    [
      'a webhook covers its deletion',
      [relabel({}, { guarded: 'yes' }), deleting(configMap('a', {}, IN_SHOP))],
      'unverified',
    ],
    ['no webhook covers its deletion', [deleting(configMap('a', {}, IN_SHOP))], ''],
  ])('an object, where %s', async (_, steps, fate) => {
    expect(await fateOfLast(steps, [shop(), SELECTIVE])).toBe(fate);
  });

  const level = (name) => ({ 'pod-security.kubernetes.io/enforce': name });
  const AGENT = judged(pod({ hostNetwork: true, containers: [{}] }));
  const VIOLATING = { ...AGENT, ...refusal('admission-denied', 'violates PodSecurity "baseline:latest"') };

  test.each([
    ['is lifted', [relabel(level('baseline'), {}), VIOLATING], 'unverified'],
    ['comes', [relabel({}, level('baseline')), AGENT], 'warning admission-denied, unverified'],
    ['rises further', [relabel(level('baseline'), level('restricted')), VIOLATING], 'error admission-denied'],
    ['stays', [relabel(level('baseline'), { ...level('baseline'), team: 'a' }), VIOLATING], 'error admission-denied'],
  ])('a Pod, where the Pod Security level %s', async (_, steps, fate) => {
    expect(await fateOfLast(steps)).toBe(fate);
  });

  test('the restricted standard takes settings from the pod where a container has none', () => {
    const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
    const spec = {
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [{ securityContext }],
    };
    expect(podSecurityBreaches(spec, 'restricted')).toEqual([]);
    expect(podSecurityBreaches({ ...spec, securityContext: {} }, 'restricted')).toEqual([
      'running as root',
      'no seccomp profile',
    ]);
  });

  const storageClass = (fields) => objectOf('storage.k8s.io/v1', 'StorageClass', 'fast', fields);
  const DEFAULT = storageClass({
    metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  });
  const claim = (storageClassName, storage = '1Gi') =>
    objectOf('v1', 'PersistentVolumeClaim', 'a', { spec: { storageClassName, resources: { requests: { storage } } } });

  test.each([
    ['a default class that comes', [judged(DEFAULT), judged(claim())], 'fast'],
    ['a default class that goes', [deleting(DEFAULT), judged(claim(), {}, { predicted: claim('fast') })], undefined],
    ['its own class', [judged(DEFAULT), judged(claim(''))], ''],
  ])('a claim, and %s', async (_, steps, name) => {
    expect((await walked(steps)).at(-1).predicted.spec.storageClassName).toBe(name);
  });

  test('a claim that grows after its class stops allowing that is a warning', async () => {
    const closed = judged(storageClass({}), { live: storageClass({ allowVolumeExpansion: true }) });
    expect(await fateOfLast([closed, judged(claim('fast', '2Gi'), { live: claim('fast') })])).toBe(
      'warning admission-denied, unverified',
    );
  });

  test.each([
    [true, { size: { type: 'integer', 'x-kubernetes-validations': [{ rule: 'self > 1' }] } }],
    [false, { size: { type: 'integer', description: 'How large.' }, other: { pattern: 'x' } }],
  ])('a schema changes the rules for an object: %s, with %j', (changes, properties) => {
    expect(changesRulesFor({ size: 1 }, { properties: { size: { type: 'integer' } } }, { properties })).toBe(changes);
  });
});

describe('what a step needs', () => {
  const URGENT = objectOf('scheduling.k8s.io/v1', 'PriorityClass', 'urgent');
  const ACCOUNT = objectOf('v1', 'ServiceAccount', 'runner', { metadata: IN_SHOP });
  const MAP = configMap('a', {}, IN_SHOP);
  const REFUSED = refusal('admission-denied', 'no');

  test.each([
    ['its namespace is deleted first', [deleting(shop()), judged(MAP)], 'error missing-namespace'],
    ['that deletion is refused', [{ ...deleting(shop()), ...REFUSED }, judged(MAP)], ''],
    [
      'its priority class is deleted first',
      [deleting(URGENT), judged(pod({ priorityClassName: 'urgent' }))],
      'error admission-denied',
    ],
    ['that class comes back', [deleting(URGENT), judged(URGENT), judged(pod({ priorityClassName: 'urgent' }))], ''],
    [
      'its account is deleted first',
      [deleting(ACCOUNT), judged(pod({ serviceAccountName: 'runner' }))],
      'warning admission-denied, unverified',
    ],
    ['its definition is deleted first', [deleting(definitionOf('Widget')), judged(widget({}))], 'error missing-kind'],
  ])('where %s', async (_, steps, fate) => {
    expect(await fateOfLast(steps)).toBe(fate);
  });
});

describe('the net result', () => {
  const [A, B, C] = ['a', 'b', 'c'].map((key) => configMap('one', { key }));
  const update = (from, to, step, verdict) => judged(to, { live: from, ...step }, verdict);
  const REFUSED = refusal('invalid-object', 'no');
  const UNDO = { isRecovery: true };

  test.each([
    ['two updates', [update(A, B), update(B, C)], 'update applied c'],
    ['an update and its opposite', [update(A, B), update(B, A)], 'unchanged applied a'],
    ['a creation and an update', [judged(A), update(A, B)], 'create applied b'],
    ['a deletion and a creation', [deleting(A), judged(B)], 'replace applied b'],
    ["a hook's removal and a creation", [deleting(A, { isBookkeeping: true }), judged(A)], 'replace applied a'],
    ['a deletion and a refused creation', [deleting(A), judged(B, {}, REFUSED)], 'delete applied undefined'],
    ['an update and a refused one', [update(A, B), update(B, C, {}, REFUSED)], 'update applied b'],
    ['an update that is rolled back', [update(A, B), update(B, A, UNDO)], 'update rolled-back b'],
    ['a creation that is rolled back', [judged(A), deleting(A, UNDO)], 'create rolled-back a'],
    ['an update whose rollback is refused', [update(A, B), update(B, A, UNDO, REFUSED)], 'update applied b'],
    ['a deletion whose rollback makes a new one', [deleting(A), judged(A, UNDO)], 'replace applied a'],
    [
      'a refusal and a rollback with nothing to do',
      [update(A, B, {}, REFUSED), update(A, A, UNDO)],
      'update rejected b',
    ],
  ])('of %s', async (_, steps, expected) => {
    const shown = netResults(await walked(steps)).filter(({ step }) => !step.isBookkeeping);
    expect(shown.map(({ action, outcome, predicted }) => `${action} ${outcome} ${predicted?.data.key}`)).toEqual([
      expected,
    ]);
  });
});
