import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { keyOf, refOf } from '../../../src/objects/object.js';
import { EFFECTS } from '../../../src/plan/types.js';
import { digestOf } from '../../../src/report/digest/digest.js';
import { groupAlike } from '../../../src/report/outline/alike.js';
import { plainText } from '../../../src/report/phrase.js';
import { render } from '../../../src/report/render.js';
import { change, failingPlan, fleetPlan, object, planOf, release, target, unchanged, upgradePlan } from './plans.js';

const summaryOf = (plan) => render(plan, { format: 'summary' });
const unwrapped = (text) => text.replace(/\s+/g, ' ');
const told = (...changes) => unwrapped(summaryOf(planOf(target({ changes }))));
const pods = (name, ...containers) => object('Deployment', name, { spec: { template: { spec: { containers } } } });
const running = (name, image) => pods(name, { name: 'main', image });
const error = { severity: 'error', code: 'x', message: 'y' };

it.each([upgradePlan, failingPlan, fleetPlan])('the text ends with the digest', (make) => {
  expect(render(make()).endsWith(`\n${summaryOf(make())}`)).toBe(true);
});

describe('the first line', () => {
  const created = { changes: [change(null, object('Secret', 's'))] };
  const breaking = { ...error, severity: 'warning', breaks: 'now', object: refOf(running('web')) };
  const sole = (parts, rest) => ({ ...planOf(target({ ...created, ...parts })), ...rest });
  const beside = (parts) => planOf(target(created), target({ cluster: 'other', ...parts }));

  it.each([
    ['Succeeds.', sole()],
    ['Succeeds. Release shop/shop: shop 1.0.0 → 2.0.0', sole({ releases: [release({}, { version: '2.0.0' })] })],
    ['Succeeds, as far as was checked.', sole({}, { mode: 'three-way' })],
    ['Succeeds, as far as was checked.', sole({ changes: [unchanged('Secret', 's', { unverified: 'why' })] })],
    ['Succeeds, as far as was checked.', sole({ unchecked: [{ what: 'a', reason: 'b', gates: [] }] })],
    ['Not tried on a cluster.', sole({}, { mode: 'source' })],
    ['Succeeds, but breaks 1 object.', sole({ problems: [breaking] })],
    ['Succeeds, but trips 1 gate.', sole({}, { gates: { tripped: [{ gate: 'create' }], accepted: [] } })],
    ['Fails. It also breaks 1 object.', sole({ problems: [error, breaking] })],
    ['Incomplete.', sole({ complete: false, problems: [error] })],
    ['Nothing was planned.', planOf(target({ placeholder: true, problems: [{ ...error, severity: 'warning' }] }))],
    ['Succeeds in both clusters.', beside({})],
    ['Fails in 1 of 2 clusters.', beside({ problems: [error] })],
    ['Fails in 1 of 2 profiles.', beside({ cluster: 'prod', profile: 'Profile/a', problems: [error] })],
  ])('%s', (line, plan) => {
    expect(summaryOf(plan).split('\n')[0]).toBe(line);
  });
});

describe('what changes', () => {
  const digest = (letter) => `@sha256:${letter.repeat(64)}`;
  it.each([
    ['r.io:5000/a:1', 'r.io:5000/a:2', 'r.io:5000/a 1 → 2'],
    ['r.io:5000/a', 'r.io:5000/b', 'r.io:5000/a → r.io:5000/b'],
    ['a:1', 'b:1', 'a:1 → b:1'],
    ['a', 'a:2', 'a → a:2'],
    [`a:1${digest('a')}`, `a:1${digest('b')}`, 'a 1@sha256:aaaaaaaaaaaa… → 1@sha256:bbbbbbbbbbbb…'],
  ])('the image %s to %s', (before, after, text) => {
    expect(told(change(running('web', before), running('web', after)))).toContain(`Images ${text}, in Deployment web`);
  });

  it('an image that comes or goes with its container', () => {
    const text = told(change(pods('web', { name: 'a', image: 'a:1' }), pods('web', { name: 'b', image: 'b:1' })));
    expect(text).toContain('b:1 is new, in Deployment web a:1 is dropped');
  });

  it('resources, also where a whole map comes', () => {
    const sized = (resources) => pods('web', { name: 'main', resources });
    const before = sized({ requests: { cpu: '1' } });
    const after = sized({ requests: { cpu: '2' }, limits: { memory: '1Gi' } });
    expect(told(change(before, after))).toContain(
      'requests.cpu 1 → 2, limits.memory none → 1Gi, for the container main',
    );
  });

  it('what a role newly allows, the gravest first', () => {
    const rule = (resources, ...verbs) => ({ apiGroups: [''], resources, verbs });
    const role = (...rules) => object('Role', 'r', { rules });
    const before = role(rule(['pods'], 'get'));
    const after = role(rule(['pods'], 'get', 'patch'), rule(['secrets'], 'get', 'list', 'watch'));
    expect(told(change(before, after, { effects: ['widens-rbac'] }))).toContain(
      'Role shop/r: read on secrets; patch on pods',
    );
  });

  it('whom a binding newly serves', () => {
    const roleRef = { kind: 'ClusterRole', name: 'view' };
    const binding = (...names) =>
      object('RoleBinding', 'b', { roleRef, subjects: names.map((name) => ({ kind: 'User', name })) });
    expect(told(change(binding('ci'), binding('ci', 'bot'), { effects: ['widens-rbac'] }))).toContain(
      'ClusterRole view to User bot ',
    );
  });

  it('what a schema gains and loses', () => {
    const definition = (properties) => ({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: { versions: [{ name: 'v1', schema: { openAPIV3Schema: { properties: { spec: { properties } } } } }] },
    });
    const before = definition({ description: { type: 'string' }, size: { maximum: 9, description: 'a' } });
    const after = definition({ tls: { type: 'object' }, size: { maximum: 5, description: 'b' } });
    expect(told(change(before, after))).toContain(
      'widgets.example.com loses spec.description; gains spec.tls; changes the rules of 1 field',
    );
  });

  it('every object that loses data is named, however many', () => {
    const names = Array.from({ length: 200 }, (_, index) => `claim-${index}`);
    const text = told(
      ...names.map((name) => change(object('PersistentVolumeClaim', name), null, { effects: ['loses-data'] })),
    );
    expect(text).toContain(`Loses data 200 PersistentVolumeClaims: ${names.join(', ')} `);
  });
});

it('gates that the digest only counts are all in the text', () => {
  const tripped = Array.from({ length: 60 }, (_, index) => ({
    gate: 'delete',
    object: refOf(running(`web-${index}`)),
  }));
  const plan = { ...planOf(target()), gates: { failOn: ['delete'], tripped, accepted: [] } };
  expect(summaryOf(plan).trimEnd().split('\n').length).toBeLessThanOrEqual(30);
  expect(summaryOf(plan)).not.toContain('web-59');
  expect(render(plan)).toContain('delete, on Deployment shop/web-59');
});

describe('a random plan', () => {
  const LABELS = {
    'loses-data': 'Loses data',
    'widens-rbac': 'Allows',
    'exposes-service': 'Exposes',
    'scales-down': 'Replicas',
    'restarts-pods': 'Restarts',
  };
  const state = fc.record({
    image: fc.constantFrom('a:1', 'a:2', 'b:1', 'c:7'),
    version: fc.constantFrom('1', '2'),
    resources: fc.constantFrom(undefined, ['pods'], { limits: { cpu: '1' } }),
  });
  const drawnObject = fc.record({
    before: fc.option(state),
    after: fc.option(state),
    effects: fc.oneof(fc.constant([]), fc.subarray([...EFFECTS])),
    outcome: fc.constantFrom('applied', 'applied', 'applied', 'rejected', 'not-reached', 'rolled-back'),
    problem: fc.option(
      fc.record({
        severity: fc.constantFrom('error', 'warning'),
        code: fc.constantFrom('one', 'two'),
        message: fc.constantFrom('first', 'second'),
        breaks: fc.constantFrom(undefined, undefined, 'now'),
      }),
      { freq: 2 },
    ),
  });
  const built = (name, side) => {
    if (!side) return null;
    const whole = pods(name, { name: 'main', image: side.image, resources: side.resources });
    return { ...whole, metadata: { ...whole.metadata, labels: { version: side.version } } };
  };
  const targetOf = (drawn, number) => {
    const all = drawn.flatMap(({ before, after, problem, ...rest }, index) => {
      const [was, is] = [before, after].map((side) => built(`web-${index}x`, side));
      return was || is ? { change: change(was, is, rest), problem } : [];
    });
    const problems = all.flatMap((one) =>
      one.problem ? { ...one.problem, object: refOf(built(one.change.name, {})) } : [],
    );
    return target({ cluster: `c-${number}`, changes: all.map((one) => one.change), problems });
  };
  const plans = fc
    .array(fc.array(drawnObject, { maxLength: 25, size: 'max' }), { minLength: 1, maxLength: 3 })
    .map((targets) => planOf(...targets.map(targetOf)));

  /** Each thing that must be told: under which label, and in what words if any. */
  function dueOf({ changes, problems }) {
    const imageOf = (side) => side?.spec.template.spec.containers[0].image;
    const labelOf = ({ breaks, severity }) => (breaks && 'Breaks') || (severity === 'error' ? 'Errors' : 'Warnings');
    return [
      ...problems.map((one) => ({ label: labelOf(one), ref: one.object, words: one.breaks ? '' : one.code })),
      ...changes.flatMap((ref) => ref.effects.map((effect) => ({ label: LABELS[effect], ref, words: outcomeOf(ref) }))),
      ...changes
        .filter(({ before, after }) => after && imageOf(before) !== imageOf(after))
        .map((ref) => ({
          label: 'Images',
          ref,
          words: new RegExp(`(^|→ )(${imageOf(ref.after)}|${imageOf(ref.after).at(-1)})\\b`),
        })),
      ...changes.map((ref) => ({ ref, words: '' })),
    ];
  }
  const outcomeOf = ({ outcome }) => (outcome === 'applied' ? '' : `(${outcome.replace('-', ' ')})`);

  it('has each problem, effect, image change and object in its digest, or counted in it', () => {
    const property = fc.property(plans, (plan) => {
      const { topics } = digestOf(plan, groupAlike(plan.targets));
      const summary = unwrapped(summaryOf(plan));
      const entries = topics.flatMap(({ label, shown, counted }) =>
        [...shown, ...counted].map((entry) => ({
          ...entry,
          label,
          text: plainText(entry.phrase),
          keys: entry.objects.map(keyOf),
        })),
      );
      const untold = plan.targets.flatMap((one) =>
        dueOf(one).filter(
          ({ label, ref, words }) =>
            !entries.some(
              (entry) =>
                (label ?? entry.label) === entry.label &&
                entry.keys.includes(keyOf(ref)) &&
                entry.targets.includes(one) &&
                (typeof words === 'string' ? entry.text.includes(words) : words.test(entry.text)),
            ),
        ),
      );
      expect(untold).toEqual([]);
      for (const { shown, counted } of topics) {
        if (counted.length > 0) expect(summary).toContain(`and ${counted.length} more`);
        for (const { phrase, objects } of shown) {
          const text = unwrapped(plainText(phrase));
          const names = [...new Set(objects.map(({ name }) => name))];
          const isCounted = new RegExp(
            `\\b${names.length} (workloads|Deployments|more object)|\\d more( like it|:)`,
          ).test(text);
          expect(summary).toContain(text);
          expect(isCounted || names.every((name) => text.includes(name)), text).toBe(true);
        }
      }
    });
    fc.assert(property, { seed: 18, numRuns: 80 });
  });
});
