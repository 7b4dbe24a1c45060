// What kubectl sends, given a manifest and the live object. test/e2e holds the same to the real kubectl.
import { describe, expect, test } from 'vitest';
import { parseArguments } from '../../../src/flags/flags.js';
import { LAST_APPLIED } from '../../../src/objects/object.js';
import { faultsOf } from '../../../src/tools/kubectl/apply-set.js';
import { applyOptionsOf, applyStep } from '../../../src/tools/kubectl/apply.js';
import { deleteStep } from '../../../src/tools/kubectl/delete.js';
import { KUBECTL_VERBS } from '../../../src/tools/kubectl/flags.js';
import { kubectl } from '../../../src/tools/kubectl/kubectl.js';
import { withLastApplied } from '../../../src/tools/kubectl/last-applied.js';
import { refusalOf } from '../../../src/tools/kubectl/observe.js';
import { typesNamed } from '../../../src/tools/kubectl/resource-names.js';
import { wholeObjectStep } from '../../../src/tools/kubectl/whole-object.js';
import { testHost } from '../../support/host.js';
import { configMap, secret, service } from '../../support/objects.js';
import { definitionOf, heldBy, objectOf, observed, SERVED, stepOf, widget, writeOf } from '../../support/steps.js';

function parsed(line) {
  const [verb, ...words] = line.split(' ');
  return { verb, args: parseArguments(words, KUBECTL_VERBS[verb], { command: 'kubectl' }) };
}

function stepFor(line, object, live, schema) {
  const { verb, args } = parsed(line);
  const item = observed(object, live);
  if (verb === 'apply') return applyStep(item, object, applyOptionsOf(args), schema);
  return verb === 'delete' ? deleteStep(item, args) : wholeObjectStep(verb, item, args);
}

const OLD = configMap('a', { key: 'old' });
const NEW = configMap('a', { key: 'new' });
const APPLIED = withLastApplied(OLD);
const DAMAGED = configMap('a', {}, { annotations: { [LAST_APPLIED]: '{' } });
const GENERATED = configMap('', {}, { generateName: 'a-' });

test.each([
  // The command, the manifest, the live object; then the write, its field manager, and whether it is recorded.
  ['apply', NEW, null, 'create', 'kubectl-client-side-apply', true],
  ['apply', NEW, APPLIED, 'merge-patch', 'kubectl-client-side-apply', true],
  ['apply', OLD, APPLIED, 'none', 'kubectl-client-side-apply', true],
  ['apply', OLD, OLD, 'merge-patch', 'kubectl-client-side-apply', true],
  ['apply', NEW, DAMAGED, 'patch-failed', 'kubectl-client-side-apply', false],
  ['apply', GENERATED, null, 'invalid-object', 'kubectl-client-side-apply', false],
  ['apply --server-side', NEW, null, 'apply', 'kubectl', false],
  ['apply --server-side', NEW, DAMAGED, 'apply', 'kubectl', false],
  ['apply --server-side --field-manager=ci', OLD, OLD, 'apply', 'ci', false],
  ['create', NEW, null, 'create', 'kubectl-create', false],
  ['create', GENERATED, null, 'create', 'kubectl-create', false],
  ['create --save-config', NEW, null, 'create', 'kubectl-create', true],
  ['create', NEW, OLD, 'already-exists', 'kubectl-create', false],
  ['replace', NEW, APPLIED, 'replace', 'kubectl-replace', false],
  ['replace', APPLIED, OLD, 'replace', 'kubectl-replace', true],
  ['replace', NEW, null, 'not-found', 'kubectl-replace', false],
  ['replace --force', NEW, OLD, 'recreate', 'kubectl-replace', false],
  ['replace --force', NEW, null, 'recreate', 'kubectl-replace', false],
  ['delete', NEW, OLD, 'delete', 'kubectl', false],
  ['delete', NEW, null, 'not-found', 'kubectl', false],
])('row %#: kubectl %s', (line, object, live, ...expected) => {
  const step = stepFor(line, object, live);
  const isRecorded = step.submitted?.metadata.annotations?.[LAST_APPLIED] !== undefined;
  expect([writeOf(step), step.manager, isRecorded]).toEqual(expected);
  expect(step.onFailure).toBe('continue');
});

test('kubectl delete --ignore-not-found passes over what is absent', () => {
  expect(stepFor('delete --ignore-not-found', NEW, null)).toBeUndefined();
});

describe('a client-side apply', () => {
  const editedTo = (data) => ({ ...withLastApplied(configMap('a', { key: 'old', dropped: 'old' })), data });

  test.each([
    ['removes what left the manifest', editedTo({ key: 'old', dropped: 'old' }), { dropped: null }],
    ['undoes an edit to its own field', editedTo({ key: 'edited' }), { key: 'old', dropped: null }],
    ["leaves others' fields", editedTo({ key: 'old', dropped: 'old', theirs: 'x' }), { dropped: null }],
    ['removes nothing without a record', configMap('a', { key: 'edited', dropped: 'old' }), { key: 'old' }],
  ])('%s', (_, live, data) => {
    expect(stepFor('apply', OLD, live).write.patch.data).toEqual(data);
  });

  test('creates without nulls', () => {
    expect(stepFor('apply', widget({ size: null, tier: 'a' }), null).submitted.spec).toEqual({ tier: 'a' });
  });

  const ports = {
    type: 'array',
    'x-kubernetes-patch-strategy': 'merge',
    'x-kubernetes-patch-merge-key': 'port',
    items: {},
  };
  const schema = { properties: { metadata: {}, spec: { properties: { ports } } } };

  test.each([
    ['strategic-patch', true, [{ port: 81 }]],
    ['merge-patch', false, [{ port: 81 }]],
    ['patch-failed', true, [{ name: 'no-merge-key' }]],
  ])('is a %s where the kind takes strategic patches: %s', (write, strategic, wanted) => {
    const live = withLastApplied(service('a'));
    expect(writeOf(stepFor('apply', service('a', { ports: wanted }), live, { schema, strategic }))).toBe(write);
  });

  test.each([
    ['apply', { fieldValidation: 'Strict' }],
    ['apply --validate=warn', { fieldValidation: 'Warn' }],
    ['apply --validate=false', { fieldValidation: 'Ignore' }],
    ['apply --force', { recreateIfInvalid: true, restoresOnFailure: true }],
  ])('as kubectl %s', (line, fields) => {
    expect(stepFor(line, NEW, APPLIED)).toMatchObject({ ...fields, previous: { data: OLD.data } });
  });
});

describe('a server-side apply', () => {
  const RECORD = { 'f:metadata': { 'f:annotations': { [`f:${LAST_APPLIED}`]: {} } } };
  const DATA = { 'f:data': { 'f:key': {} } };

  test.each([
    [
      'adopts whoever wrote the record',
      '',
      heldBy(heldBy(APPLIED, 'old', RECORD), 'other', DATA),
      { force: false, adopts: ['old'], appliesFirst: true },
    ],
    ['adopts no one without a record', '', heldBy(OLD, 'other', DATA), { force: false }],
    ['adopts no one who applied it', '', heldBy(APPLIED, 'old', RECORD, 'Apply'), { force: false }],
    ['may force', ' --force-conflicts', OLD, { force: true }],
  ])('%s', (_, flags, live, write) => {
    expect(stepFor(`apply --server-side${flags}`, NEW, live).write).toEqual({ mechanism: 'apply', ...write });
  });
});

describe('before any request, kubectl drops', () => {
  const GADGET = objectOf('example.com/v1', 'Gadget', 'a');
  const IN_SHOP = configMap('a', {}, { namespace: 'shop' });

  test.each([
    ['an unknown kind', [GADGET], undefined, { code: 'missing-kind', hint: expect.stringMatching(/^Install/) }],
    [
      'a kind that the same input defines',
      [GADGET, definitionOf('Gadget')],
      undefined,
      { code: 'missing-kind', hint: expect.stringContaining('twice') },
    ],
    ['an object of another namespace than -n', [IN_SHOP], 'other', { code: 'namespace-mismatch' }],
    ['nothing where they agree', [IN_SHOP], 'shop', undefined],
    ['nothing without -n', [IN_SHOP], undefined, undefined],
    ['nothing cluster-wide', [objectOf('v1', 'Namespace', 'a')], 'other', undefined],
  ])('%s', (_, objects, namespace, problem) => {
    const input = objects.map((object) => observed(object));
    expect(refusalOf(input[0], input, namespace)).toEqual(problem && expect.objectContaining(problem));
  });
});

describe('an ApplySet', () => {
  const PREFIX = 'applyset.kubernetes.io';
  const parent = (tooling, id) =>
    secret('set', {}, { annotations: { [`${PREFIX}/tooling`]: tooling }, labels: { [`${PREFIX}/id`]: id } });

  test.each([
    ['a new Secret as its parent', stepOf(secret('set')), NEW, []],
    ['its own parent', stepOf(secret('set'), { live: parent('kubectl/v1.34.0', 'id') }), NEW, []],
    ["another tool's parent", stepOf(secret('set'), { live: parent('other/v1', 'id') }), NEW, ['set']],
    ["another set's parent", stepOf(secret('set'), { live: parent('kubectl/v1.34.0', 'other') }), NEW, ['set']],
    ['a custom parent that is absent', stepOf(widget({})), NEW, ['one']],
    [
      'a member that is labelled already',
      stepOf(secret('set')),
      configMap('a', {}, { labels: { [`${PREFIX}/part-of`]: 'id' } }),
      ['a'],
    ],
  ])('with %s', (_, parentStep, member, refused) => {
    expect(faultsOf(parentStep, 'id', [stepOf(member)])).toMatchObject(
      refused.map((name) => ({ code: 'ownership', object: { name } })),
    );
  });
});

test.each([
  ['deploy', ['apps/v1 Deployment']],
  ['Deployment', ['apps/v1 Deployment']],
  ['deployments.apps', ['apps/v1 Deployment']],
  ['deployments.v1.apps', ['apps/v1 Deployment']],
  ['services', ['v1 Service']],
  ['services.serving', ['serving.example.com/v1 Service']],
  ['services.serv', []],
  ['all', ['v1 Pod', 'v1 Service', 'apps/v1 Deployment']],
])('the type named %s', (word, types) => {
  expect(typesNamed(word, SERVED).map(({ apiVersion, kind }) => `${apiVersion} ${kind}`)).toEqual(types);
});

test.each([
  ['apply', 'usage', 'needs -f or -k'],
  ['apply -f a b', 'usage', 'unexpected argument "b"'],
  ['apply -f a --force-conflicts', 'usage', 'only works with --server-side'],
  ['apply -f a --force --server-side', 'usage', 'cannot be used with --server-side'],
  ['apply -f a --force --prune --all', 'usage', 'cannot be used with --prune'],
  ['apply -f a --all -l a', 'usage', 'cannot be used with --selector'],
  ['apply -f a --prune', 'usage', '--prune needs'],
  ['apply -f a --applyset=a', 'usage', '--applyset needs --prune'],
  ['apply -f a --applyset=a --prune --all', 'usage', '--applyset cannot be used with'],
  ['apply -f a --overwrite=false', 'usage', 'cannot preview'],
  ['apply -f a --subresource=status', 'unsupported-flag', '--subresource'],
  ['create secret', 'unsupported-flag', 'kubectl create secret'],
])('kubectl %s is refused', (line, code, words) => {
  const { verb, args } = parsed(line);
  const host = testHost({ env: { KUBECTL_APPLYSET: 'true' } });
  expect(() => kubectl.command(verb, args, host)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(words) }),
  );
});
