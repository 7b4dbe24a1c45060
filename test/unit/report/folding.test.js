// What the body of a plan folds, and what it never does.
import { describe, expect, it } from 'vitest';
import { render } from '../../../src/report/render.js';
import { change, object, planOf, target } from './plans.js';

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** The text without its digest. */
const bodyOf = (changes, options) => render(planOf(target({ changes })), options).split('━')[0];
const timesIn = (text, part) => text.split(part).length - 1;
const edited = (make, before, after, rest) => change(make(before), make(after), rest);
const workload = (name, container, metadata) =>
  object('Deployment', name, { spec: { template: { metadata, spec: { containers: [container] } } } });

describe('the same edit', () => {
  const relabel = (name, to, rest) => edited((v) => object('Secret', name, {}, { labels: { v } }), '1', to, rest);

  it('is shown once, and never swallows a different value or an effect', () => {
    const effects = ['restarts-pods'];
    const text = bodyOf([relabel('a10', '2'), relabel('a9', '2'), relabel('c', '2', { effects }), relabel('d', '3')]);
    expect(timesIn(text, 'v: "2"')).toBe(1);
    expect(text).toContain('The same change to v, in 3 objects');
    expect(text).toContain('On Secret in shop: a9, a10, c\n');
    expect(text).toContain('Secret shop/c  (restarts pods)');
    expect(text).toContain('v: "3"');
  });

  it('is found in containers of different names, which are given', () => {
    const changes = ['a', 'b', 'c'].map((name) => edited((image) => workload(name, { name, image }), 'x:1', 'x:2'));
    const text = bodyOf(changes);
    expect(text).toContain('spec.template.spec.containers[*]:  # in a, b, c\n  -   image: x:1\n  +   image: x:2\n');
    expect(timesIn(text, 'x:2')).toBe(1);
    expect(timesIn(bodyOf(changes, { context: -1 }), 'x:2')).toBe(3);
  });

  it('is found inside texts of JSON, whose other edits stay', () => {
    const dashboard = (index) => (version) => {
      const content = { pad: 'x'.repeat(500), version, title: index === 0 ? `t${version}` : 't' };
      return object('ConfigMap', `d${index}`, { data: { [`${index}.json`]: JSON.stringify(content) } });
    };
    const text = bodyOf(range(3, (index) => edited(dashboard(index), 1, 2)));
    expect([timesIn(text, 'version: 2'), timesIn(text, 'title: "t2"'), timesIn(text, '~ update')]).toEqual([1, 1, 1]);
  });

  it('is found in the schemas of two definitions', () => {
    const definition = (name) => (extra) => {
      const fields = Object.fromEntries(range(60, (index) => [`f${index}`, { type: 'string' }]));
      const openAPIV3Schema = { properties: { ...fields, ...(extra && { tls: extra, [name]: extra }) } };
      return object('CustomResourceDefinition', name, {
        spec: { versions: [{ name: 'v1', schema: { openAPIV3Schema } }] },
      });
    };
    const text = bodyOf(['own1', 'own2'].map((name) => edited(definition(name), undefined, { type: 'boolean' })));
    expect(['tls', 'own1', 'own2'].map((field) => timesIn(text, ` ${field}: boolean`))).toEqual([1, 1, 1]);
  });

  it('in the items of one list is given for the first', () => {
    const rules = (level) => range(3, (index) => ({ name: `r${index}`, a: level, b: level }));
    const text = bodyOf([edited((level) => object('Widget', 'w', { rules: rules(level) }), 'low', 'high')]);
    expect(timesIn(text, 'a: high')).toBe(1);
    expect(text).toContain('- name: r2  # changes like the item above');
  });
});

describe('version labels and checksums', () => {
  const stamped = (name) => (version) =>
    workload(
      name,
      { name },
      { labels: { chart: `${name}-${version}` }, annotations: { 'checksum/a': `${version}`.repeat(64) } },
    );

  it('take a line each', () => {
    const text = bodyOf(['a', 'b', 'c'].map((name) => edited(stamped(name), 1, 2)));
    expect(text).toContain('~ chart: b-1 → b-2  # in Deployment shop/b');
    expect(text).toContain('~ checksum/a  # in 3 objects');
    expect(text).not.toContain('2222');
    expect(text).toContain('-C -1 unfolds it');
  });

  it('stay where they stand alone, or revert drift', () => {
    expect(bodyOf([edited(stamped('a'), 1, 2)])).toMatch(/\+ +chart: a-2\n[^]+2222/);
    const causes = { 'spec.template.metadata.labels.chart': { cause: 'drift-reverted' } };
    const changes = ['a', 'b', 'c', 'd'].map((name) => edited(stamped(name), 1, 2, name === 'd' ? { causes } : {}));
    expect(bodyOf(changes)).toContain('chart: d-2  # drift reverted');
  });
});

describe('an object that comes or goes', () => {
  const pod = { dnsPolicy: 'ClusterFirst', restartPolicy: 'Never', containers: [{ name: 'injected', resources: {} }] };

  it.each([
    ['+', change(null, object('Pod', 'p', { spec: pod }))],
    ['-', change(object('Pod', 'p', { spec: pod }), null)],
  ])('%s counts its defaults, and shows every other value', (sign, one) => {
    expect(bodyOf([one])).toContain(
      `… 2 default values\n  ${sign} spec: {restartPolicy: Never, containers: [{name: injected}]}`,
    );
    expect(bodyOf([one], { context: -1 })).toContain('dnsPolicy: ClusterFirst');
  });

  it('like another shows what sets it apart, and keeps its effects', () => {
    const data = Object.fromEntries(range(9, (index) => [`key${index}`, 'a long enough value']));
    const created = (name, more, rest) => change(null, object('ConfigMap', name, { data: { ...data, ...more } }), rest);
    const text = bodyOf([
      created('first'),
      created('other', { key0: 'own', key1: undefined }),
      created('copy-1'),
      created('copy-2'),
      created('grave', {}, { effects: ['exposes-service'] }),
    ]);
    expect(timesIn(text, 'key8')).toBe(1);
    expect(text).toContain('# like ConfigMap shop/first above, except for:\n  + data.key0: own\n    no data.key1\n');
    expect(text).toContain('2 more, just like ConfigMap shop/first above\n    ConfigMap in shop: copy-1, copy-2\n');
    expect(text).toContain('+ create ConfigMap shop/grave  (exposes a service)');
  });
});

it('a chain of single keys is one path', () => {
  const nested = (value) => object('Widget', 'w', { a: { 'b.c': { list: [{ name: 'x', d: { value } }] } } });
  expect(bodyOf([edited(nested, 1, 2)])).toContain('    a["b.c"].list[name=x].d:\n  -   value: 1\n  +   value: 2\n');
});
