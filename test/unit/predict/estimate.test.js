// What is predicted with no dry run. test/e2e/read-only.test.js holds the same checks to a real server.
import { describe, expect, test } from 'vitest';
import { threeWayMergePatch } from '../../../src/merge/merge-patch.js';
import { estimate } from '../../../src/predict/estimate.js';
import { localProblems } from '../../../src/predict/validation/local-problems.js';
import { ACCEPTED, REFUSED, sideOf } from '../../support/edits.js';
import { configMap, deployment, secret, service } from '../../support/objects.js';
import { heldBy, objectOf, stepOf, widget } from '../../support/steps.js';

const brief = ({ severity, code, path }) => `${severity} ${code} ${path}`;

describe('the result of a write', () => {
  const submitted = configMap('a', { ours: 'new' });
  const ours = heldBy(
    configMap('a', { ours: 'old', dropped: 'old', theirs: 'old' }),
    'tool',
    { 'f:data': { 'f:ours': {}, 'f:dropped': {} } },
    'Apply',
  );
  const live = heldBy(ours, 'someone', { 'f:data': { 'f:theirs': {} } });
  const patch = { data: { ours: 'new', dropped: null } };

  test.each([
    [{ mechanism: 'none' }, live.data],
    [{ mechanism: 'delete' }, undefined],
    [{ mechanism: 'replace' }, { ours: 'new' }],
    [
      { mechanism: 'merge-patch', patch },
      { ours: 'new', theirs: 'old' },
    ],
    [
      { mechanism: 'strategic-patch', patch },
      { ours: 'new', theirs: 'old' },
    ],
    [
      { mechanism: 'json-patch', patch: [{ op: 'remove', path: '/data/dropped' }] },
      { ours: 'old', theirs: 'old' },
    ],
    [
      { mechanism: 'apply', force: false },
      { ours: 'new', theirs: 'old' },
    ],
    [{ mechanism: 'apply', force: false, adopts: ['someone'] }, { ours: 'new' }],
  ])('%j', (write, data) => {
    const { predicted, evidence, problems } = estimate(stepOf(submitted, { live, write }), undefined);
    expect([predicted?.data, evidence, problems]).toEqual([data, 'local', []]);
  });

  test.each([
    ['another value', 'new', {}, ['error field-conflict data.theirs']],
    ['the same value', 'old', {}, []],
    ['another value, by force', 'new', { force: true }, []],
    ['another value, once that manager is adopted', 'new', { adopts: ['someone'] }, []],
  ])("applying to another manager's field: %s", (_, theirs, write, problems) => {
    const step = stepOf(configMap('a', { theirs }), { live, write: { mechanism: 'apply', force: false, ...write } });
    expect(estimate(step, undefined).problems.map(brief)).toEqual(problems);
  });

  test('stringData becomes data', () => {
    const { predicted } = estimate(stepOf(secret('a', { key: 'x' })), undefined);
    expect([predicted.data, predicted.stringData]).toEqual([{ key: 'eA==' }, undefined]);
  });
});

describe('a custom resource', () => {
  const properties = { size: { type: 'integer', maximum: 9 }, tier: { type: 'string', default: 'basic' } };
  const schema = { type: 'object', properties: { spec: { type: 'object', properties } } };

  test.each([
    ['gets defaults', { size: 1 }, {}, { size: 1, tier: 'basic' }, []],
    ['loses unknown fields', { x: 1 }, {}, { tier: 'basic' }, ['warning unknown-field-dropped spec.x']],
    [
      'is refused for them, if strict',
      { x: 1 },
      { fieldValidation: 'Strict' },
      { tier: 'basic' },
      ['error unknown-field spec.x'],
    ],
    ['or if applied', { x: 1 }, { write: { mechanism: 'apply' } }, { tier: 'basic' }, ['error unknown-field spec.x']],
    ['is held to its schema', { size: 10 }, {}, { size: 10, tier: 'basic' }, ['error invalid-object spec.size']],
  ])('%s', (_, spec, step, stored, problems) => {
    const verdict = estimate(stepOf(widget(spec), step), schema);
    expect([verdict.predicted.spec, verdict.problems.map(brief)]).toEqual([stored, problems]);
  });
});

const web = (more) => deployment('web', more);
const frozen = (data) => ({ ...configMap('a', data), immutable: true });
const MAIN = 'spec.template.spec.containers[name=main]';

test.each([
  ['a sound Deployment', web(), null, []],
  ['replicas below zero', web({ replicas: -1 }), null, ['error invalid-object spec.replicas']],
  ['a fault that the live object has too', web({ replicas: -1 }), web({ replicas: -1 }), []],
  [
    'a mount of no volume',
    web({ container: { volumeMounts: [{ name: 'x', mountPath: '/x' }] } }),
    null,
    [`error invalid-object ${MAIN}.volumeMounts[name=x].name`],
  ],
  [
    'a request above its limit',
    web({ container: { resources: { requests: { cpu: '2' }, limits: { cpu: '1500m' } } } }),
    null,
    [`error invalid-object ${MAIN}.resources.requests.cpu`],
  ],
  ['a name in capitals', configMap('Settings'), null, ['error invalid-object metadata.name']],
  [
    'a label with a space',
    configMap('a', {}, { labels: { team: 'a b' } }),
    null,
    ['error invalid-object metadata.labels.team'],
  ],
  [
    'a port past 65535',
    service('a', { ports: [{ name: 'http', port: 70000 }] }),
    null,
    ['error invalid-object spec.ports[name=http].port'],
  ],
  [
    'another selector',
    web(),
    web({ selector: { matchLabels: { app: 'old' } } }),
    ['error immutable-field spec.selector'],
  ],
  ['other data in an immutable ConfigMap', frozen({ a: '2' }), frozen({ a: '1' }), ['error immutable-field data']],
  ['other data as it becomes immutable', frozen({ a: '2' }), configMap('a', { a: '1' }), []],
])('validation of %s', (_, object, live, problems) => {
  expect(localProblems(stepOf(object, { live }), object, undefined).map(brief)).toEqual(problems);
});

describe("a built-in kind's schema", () => {
  const properties = {
    port: { type: 'integer' },
    word: { type: 'string' },
    protocol: { type: 'string', enum: ['TCP', 'UDP'] },
    size: { definition: 'Quantity' },
    bytes: { type: 'string', format: 'byte' },
  };
  const schema = {
    type: 'object',
    properties: { apiVersion: {}, kind: {}, metadata: {}, spec: { type: 'object', properties } },
  };

  test.each([
    [{ port: 80, word: 'a', protocol: 'TCP', size: '1Gi', bytes: 'eA==' }, 'Strict', []],
    [{ port: '80' }, 'Ignore', ['error invalid-object spec.port']],
    [{ word: 1 }, 'Ignore', ['error invalid-object spec.word']],
    [{ protocol: 'tcp' }, 'Ignore', ['error invalid-object spec.protocol']],
    [{ size: '1GB' }, 'Ignore', ['error invalid-object spec.size']],
    [{ bytes: 'not base64' }, 'Ignore', ['error invalid-object spec.bytes']],
    [{ prot: 80 }, 'Strict', ['error unknown-field spec.prot']],
    [{ prot: 80 }, 'Warn', ['warning unknown-field-dropped spec.prot']],
    [{ prot: 80 }, 'Ignore', []],
  ])('and %j, with validation at %s', (spec, fieldValidation, problems) => {
    const object = objectOf('v1', 'Namespace', 'a', { spec });
    expect(localProblems(stepOf(object, { fieldValidation }), object, schema).map(brief)).toEqual(problems);
  });
});

describe('the edits that a real server was asked about', () => {
  /** The first needs an address that the server allocates. The rest need its schema, as in the table above. */
  const NEED_A_SERVER = [
    'made-headless',
    'port-as-text',
    'protocol',
    'pull-policy',
    'variable-as-number',
    'quantity',
    'misspelt-field',
    'not-base64',
  ];

  function errorsOf(edit) {
    const [previous = null] = sideOf(edit, 'before');
    const [submitted] = sideOf(edit, 'after');
    const live = previous && estimate(stepOf(previous), undefined).predicted;
    const patched = live && {
      write: { mechanism: 'merge-patch', patch: threeWayMergePatch({ previous, submitted, live }) },
    };
    const step = stepOf(submitted, { previous, live, ...patched });
    return localProblems(step, estimate(step, undefined).predicted, undefined).filter(
      ({ severity }) => severity === 'error',
    );
  }

  test.each(Object.entries(REFUSED).filter(([name]) => !NEED_A_SERVER.includes(name)))(
    '%s is refused',
    (name, edit) => {
      expect(errorsOf({ [name]: edit })).not.toEqual([]);
    },
  );

  test.each(Object.entries(ACCEPTED))('%s is accepted', (name, edit) => {
    expect(errorsOf({ [name]: edit })).toEqual([]);
  });
});
