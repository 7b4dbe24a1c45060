// What the API server says, as problems.
import { expect, test } from 'vitest';
import { lacksPermission, problemsOfRefusal, problemsOfWarnings } from '../../../src/predict/refusals.js';
import { deployment, secret } from '../../support/objects.js';
import { stepOf } from '../../support/steps.js';

const STEP = stepOf(deployment('web'));
const status = (code, message, more) => ({ code, reason: '', message, causes: [], ...more });
const invalid = (...causes) =>
  status(422, 'it is invalid', { causes: causes.map(([field, message]) => ({ reason: '', field, message })) });
const conflict = (field, manager) => ({ reason: 'FieldManagerConflict', field, message: `conflict with "${manager}"` });
const brief = ({ code, path, manager }) => [code, path, manager].filter(Boolean).join(' ');
const WEBHOOK = 'admission webhook "guard.example" denied the request:';

test.each([
  ['webhook-unavailable', status(500, 'Internal error occurred: failed calling webhook "guard.example": refused')],
  ['admission-denied', status(400, `${WEBHOOK} no`)],
  ['admission-denied', status(400, `${WEBHOOK} unknown field "spec.x"`)],
  [
    'admission-denied',
    { ...invalid(['spec', 'no']), message: "ValidatingAdmissionPolicy 'p' with binding 'b' denied request" },
  ],
  ['admission-denied', status(403, 'pods "a" is forbidden: violates PodSecurity "restricted:latest"')],
  ['quota-exceeded', status(403, 'pods "a" is forbidden: exceeded quota: limits')],
  ['quota-exceeded', status(403, 'pods "a" is forbidden: failed quota: limits: must specify cpu')],
  ['missing-namespace', status(404, 'namespaces "shop" not found', { kind: 'namespaces' })],
  ['not-found', status(404, 'deployments.apps "web" not found', { kind: 'deployments' })],
  ['already-exists', status(409, 'deployments.apps "web" already exists', { reason: 'AlreadyExists' })],
  ['stale-object', status(409, 'the object has been modified', { reason: 'Conflict' })],
  ['invalid-object', status(400, 'cannot unmarshal string into Go struct field DeploymentSpec.spec.replicas')],
  ['invalid-object', status(413, 'Request entity too large: limit is 3145728')],
  ['invalid-object', status(500, 'failed to create typed patch object: .spec.replicas: expected numeric')],
  ['request-refused', status(405, 'create not allowed while custom resource definition is terminating')],
  ['unknown-field spec.replica', status(400, 'strict decoding error: unknown field "spec.replica"')],
  [
    'unknown-field spec.replica',
    status(500, 'failed to create typed patch object: .spec.replica: field not declared in schema'),
  ],
  [
    'invalid-object spec.replicas',
    invalid(['spec.replicas', 'Invalid value: -1'], ['spec.replicas', 'Invalid value: -1']),
  ],
  ['invalid-object', invalid(['patch', 'Invalid value: "": cannot be applied'])],
  ['immutable-field spec.selector', invalid(['spec.selector', 'Invalid value: {}: field is immutable'])],
  ['field-conflict spec.replicas hpa', status(409, 'Apply failed', { causes: [conflict('.spec.replicas', 'hpa')] })],
  [
    'field-conflict metadata.labels["a.io/b"] x',
    status(409, 'Apply failed', { causes: [conflict('.metadata.labels.a.io/b', 'x')] }),
  ],
])('%s (row %#)', (problem, refusal) => {
  expect(problemsOfRefusal(STEP, refusal, null).map(brief)).toEqual([problem]);
});

test('a refusal that blames all of `spec` is narrowed to the frozen fields that change', () => {
  const set = (spec) => ({ apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'db' }, spec });
  const asked = set({ replicas: 2, serviceName: 'new' });
  const step = stepOf(asked, { live: set({ replicas: 1, serviceName: 'old' }) });
  const refusal = invalid([
    'spec',
    "Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden",
  ]);
  expect(problemsOfRefusal(step, refusal, asked)).toMatchObject([
    { code: 'immutable-field', path: 'spec.serviceName', message: 'spec.serviceName is immutable' },
  ]);
});

test.each([
  ['a short value is kept', STEP, 'Invalid value: "x y": bad', 'type: Invalid value: "x y": bad'],
  ['a long one is not', STEP, `Invalid value: "${'x'.repeat(200)}": bad`, 'type: Invalid value: bad'],
  ["nor is any of a Secret's", stepOf(secret('s')), 'Invalid value: "x y": bad', 'type: Invalid value: bad'],
])('in a message, %s', (_, step, said, shown) => {
  expect(problemsOfRefusal(step, invalid(['type', said]), null)[0].message).toBe(shown);
});

test.each([
  [true, status(403, 'User "ci" cannot patch resource "deployments" in API group "apps"')],
  [false, status(403, `${WEBHOOK} you cannot create resource limits here`)],
  [false, status(403, 'pods "a" is forbidden: exceeded quota: limits')],
  [false, status(400, 'cannot patch resource')],
])('a lack of permission, which is no verdict on the object: %s (row %#)', (isLacking, refusal) => {
  expect(lacksPermission(refusal)).toBe(isLacking);
});

test('a warning is of a dropped field, or is passed on', () => {
  expect(problemsOfWarnings(STEP, ['unknown field "spec.replica"', 'v1 Endpoints is deprecated']).map(brief)).toEqual([
    'unknown-field-dropped spec.replica',
    'server-warning',
  ]);
});
