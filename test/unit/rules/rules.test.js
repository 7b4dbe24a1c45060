import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { differences } from '../../../src/objects/differences.js';
import { refOf } from '../../../src/objects/object.js';
import { formatPath } from '../../../src/objects/path.js';
import { loadRules } from '../../../src/rules/load.js';
import { testHost } from '../../support/host.js';
import { configMap, deployment, secret } from '../../support/objects.js';

const load = async (options) => (await loadRules({ config: false, ...options }, testHost())).rules;
const owns = (manager, fieldsV1) => ({ manager, operation: 'Apply', fieldsV1 });

function pairOf(before, after, managedFields = {}) {
  return {
    ref: refOf(after ?? before),
    manager: 'helm',
    before,
    after,
    managedFields: { before: [], after: [], ...managedFields },
  };
}

/** The paths that still differ, or null for an object that is left out. */
async function remaining(options, pair) {
  const [sides] = await (await load(options)).filter([pair]);
  return sides && differences(sides.before, sides.after).map(({ path }) => formatPath(path));
}

const IMAGE = 'spec.template.spec.containers[name=main].image';
const STAMP = 'metadata.annotations["example.com/stamp"]';
const CHANGE = pairOf(
  deployment('web', { replicas: 1 }),
  deployment('web', { replicas: 2, container: { image: 'app:2' } }, { annotations: { 'example.com/stamp': '7' } }),
);

test('no rules load nothing', async () => {
  expect(await load({ filter: [], onlyKind: [] })).toBeUndefined();
});

describe('paths and filters', () => {
  test.each([
    [{ ignore: ['spec.replicas'] }, [STAMP, IMAGE]],
    [{ ignore: ['.spec.replicas', IMAGE] }, [STAMP]],
    [
      { ignore: ['/spec/template/spec/containers/0/image', '/metadata/annotations/example.com~1stamp'] },
      ['spec.replicas'],
    ],
    [
      { ignore: ['metadata.annotations["example.com/*"]', 'spec.template.spec.containers[*].image'] },
      ['spec.replicas'],
    ],
    [{ ignore: ['**.image', '/spec/rep*'] }, [STAMP]],
    [{ ignore: ['spec.template.spec.containers[name=other].image'] }, [STAMP, IMAGE, 'spec.replicas']],
    [{ ignore: ['*'] }, []],
    [{ filter: ['del(.spec.replicas)'] }, [STAMP, IMAGE]],
    [{ filter: ['del(.metadata.annotations."example.com/stamp")', 'del(.spec.replicas) # scaled by hand'] }, [IMAGE]],
    [{ filter: ['def tag: sub(":.*"; ""); .spec.template.spec.containers[].image |= "x"'] }, [STAMP, 'spec.replicas']],
    [{ filter: ['select(.kind == "Deployment")'] }, [STAMP, IMAGE, 'spec.replicas']],
    [{ filter: ['select(.kind == "Service")'] }, null],
    [{ filter: ['empty'] }, null],
    [{ filter: ['{spec: {replicas: .spec.replicas}}'] }, ['spec.replicas']],
    // True of one side only: the change is about this very field.
    [{ filter: ['select(.spec.replicas == 1) | del(.spec.template)'] }, [STAMP, IMAGE, 'spec.replicas']],
    [{ filter: ['del(.spec.volumes[].name)'] }, [STAMP, IMAGE, 'spec.replicas']],
  ])('%j', async (options, expected) => {
    expect(await remaining(options, CHANGE)).toEqual(expected);
  });

  test('an empty map that means something is still a change', async () => {
    const volume = (fields) => deployment('web', { replicas: 1, pod: { volumes: [{ name: 'tmp', ...fields }] } });
    expect(await remaining({ ignore: ['spec.replicas'] }, pairOf(volume(), volume({ emptyDir: {} })))).toEqual([
      'spec.template.spec.volumes[name=tmp].emptyDir',
    ]);
  });

  test('a side keeps its identity, and a creation its missing side', async () => {
    const rules = await load({ filter: ['{data}'], ignore: ['metadata', 'kind'] });
    const object = configMap('one', { a: '1' }, { namespace: 'shop' });
    expect(await rules.filter([pairOf(null, object)])).toEqual([{ before: null, after: object }]);
  });

  test('64-bit integers and odd keys survive a filter', async () => {
    const sized = (size) => ({ ...configMap('one'), spec: { size, drop: 1, ['__proto__']: { é: '😀' } } });
    const rules = await load({ filter: ['del(.spec.drop)'] });
    const [{ before, after }] = await rules.filter([pairOf(sized(9007199254740992n), sized(9007199254740993n))]);
    expect([before.spec.size, after.spec.size]).toEqual([9007199254740992n, 9007199254740993n]);
    expect(Object.entries(after.spec).at(-1)).toEqual(['__proto__', { é: '😀' }]);
  });

  test('ignoring a key hides that key and no other', async () => {
    const rules = await load({ ignore: ['data.a'], filter: ['del(.data.b)'] });
    const data = fc.option(fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('1', '2'), { minKeys: 1 }), {
      nil: undefined,
    });
    const property = fc.asyncProperty(data, data, async (was, is) => {
      const [before, after] = [was, is].map((fields) => ({ ...configMap('one'), data: fields }));
      const [sides] = await rules.filter([pairOf(before, after)]);
      expect(differences(sides.before, sides.after).length > 0).toBe(was?.c !== is?.c);
    });
    await fc.assert(property, { seed: 4, numRuns: 60 });
  });
});

describe('a filter that cannot work names itself', () => {
  test.each([
    ['del(.a', /^--filter 'del\(\.a': syntax error/],
    ['nope(1)', /^--filter 'nope\(1\)': nope\/1 is not defined$/],
    ['.) , (.', /syntax error/],
    ['-h', /h\/0 is not defined/],
    [' ', /^--filter is empty$/],
    ['.kind', /^--filter '\.kind': gives a string for Deployment web$/],
    ['.status', /gives null/],
    ['., .', /gives several results/],
    ['repeat(.)', /gives several results/],
    ['.kind + 1', /jq failed with "string .* and number .* cannot be added" for Deployment web/],
    ['halt', /jq stopped with no result/],
  ])('%s', async (program, message) => {
    await expect(remaining({ filter: [program] }, CHANGE)).rejects.toMatchObject({
      code: 'invalid-rule',
      message: expect.stringMatching(message),
    });
  });

  test('one that never ends is stopped', async () => {
    await expect(remaining({ filter: ['until(false; .)'] }, CHANGE)).rejects.toMatchObject({
      code: 'rule-timeout',
      message: "--filter 'until(false; .)': stopped after 10 s",
    });
  });

  test('an abort stops it too', async () => {
    const controller = new AbortController();
    const { rules } = await loadRules(
      { config: false, filter: ['until(false; .)'] },
      testHost({ signal: controller.signal }),
    );
    const filtering = rules.filter([CHANGE]);
    controller.abort(new Error('interrupted'));
    await expect(filtering).rejects.toThrow('interrupted');
  });

  test('so does a path', async () => {
    await expect(load({ ignore: ['spec[oops'] })).rejects.toThrow(/^--ignore: cannot read the path "spec\[oops"/);
  });
});

test("jq sees nothing of this process's environment", async () => {
  process.env.PLANTED = 'CANARY';
  const rules = await load({ filter: ['.data = $ENV'] });
  expect(JSON.stringify(await rules.filter([CHANGE]))).not.toContain('CANARY');
});

describe('owners', () => {
  const container = (name, fields) => ({
    'f:spec': { 'f:template': { 'f:spec': { 'f:containers': { [`k:{"name":"${name}"}`]: fields } } } },
  });
  const withSidecar = (object) => {
    object.spec.template.spec.containers.push({ name: 'proxy', image: 'proxy:1', imagePullPolicy: 'Always' });
    return object;
  };
  const REPLICAS = { 'f:spec': { 'f:replicas': {} } };
  const SIDECAR = 'spec.template.spec.containers[name=proxy]';

  test.each([
    ['a field', owns('scaler', REPLICAS), ['metadata.annotations.note', SIDECAR]],
    [
      'an item that it made',
      owns('scaler', container('proxy', { '.': {}, 'f:name': {}, 'f:image': {} })),
      ['metadata.annotations.note', 'spec.replicas'],
    ],
    [
      'a part of an item',
      owns('scaler', container('proxy', { 'f:image': {} })),
      ['metadata.annotations.note', SIDECAR, 'spec.replicas'],
    ],
    [
      'the only key of a map',
      owns('scaler', { 'f:metadata': { 'f:annotations': { 'f:note': {} } } }),
      [SIDECAR, 'spec.replicas'],
    ],
    ["another manager's field", owns('other', REPLICAS), ['metadata.annotations.note', SIDECAR, 'spec.replicas']],
  ])('--ignore-manager and %s', async (_name, owner, expected) => {
    const before = withSidecar(deployment('web', { replicas: 5 }, { annotations: { note: 'x' } }));
    const pair = pairOf(before, deployment('web', { replicas: 2 }), { before: [owner] });
    expect(await remaining({ ignoreManager: ['scal*'] }, pair)).toEqual(expected);
  });

  test('--only-owned keeps what the tool owns before or after', async () => {
    const after = withSidecar(deployment('web', { container: { image: 'app:2' } }, { annotations: { stamp: '7' } }));
    const managedFields = {
      before: [owns('helm', REPLICAS)],
      after: [owns('helm', container('main', { 'f:image': {} }))],
    };
    expect(await remaining({ onlyOwned: true }, pairOf(CHANGE.before, after, managedFields))).toEqual([
      IMAGE,
      'spec.replicas',
    ]);
  });

  test('--only-owned hides nothing where the server has not said who will own what', async () => {
    const pair = { ...CHANGE, managedFields: { before: [owns('helm', REPLICAS)], after: [] } };
    expect(await remaining({ onlyOwned: true }, pair)).toHaveLength(3);
  });

  test("a Secret's stringData is its data", async () => {
    const stored = (key) => ({ ...secret('login'), data: { key } });
    const owners = [owns('helm', { 'f:stringData': { 'f:key': {} } })];
    expect(
      await remaining({ onlyOwned: true }, pairOf(stored('a'), stored('b'), { before: owners, after: owners })),
    ).toEqual(['data.key']);
  });
});

describe('view filters', () => {
  const policy = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    namespace: 'shop',
    name: 'web',
    action: 'update',
  };
  test.each([
    [{ onlyKind: ['NetworkPolicy'] }, true],
    [{ onlyKind: ['Service', 'networkpolicies'] }, true],
    [{ onlyKind: ['networkpolicy.networking.k8s.io'] }, true],
    [{ onlyKind: ['Policy'] }, false],
    [{ onlyNamespace: ['sh*'], onlyName: ['web'] }, true],
    [{ onlyNamespace: ['sh*'], onlyName: ['db'] }, false],
    [{ onlyAction: ['create', 'update'] }, true],
    [{ onlyAction: ['delete'] }, false],
  ])('%j', async (options, shown) => {
    expect((await load(options)).shows(policy)).toBe(shown);
  });
});

test('only a rule that matched nothing in any target earns a warning', async () => {
  const rules = await load({
    ignore: ['spec.replicas', 'spec.replicaz', 'data'],
    ignoreManager: ['nobody'],
    mask: ['spec.selector', 'spec.token'],
    filter: ['del(.spec.template)', 'del(.spec.templat)', 'select(.kind != "Pod")', 'select(.kind == "deployment")'],
    onlyKind: ['Deployment', 'deploy'],
    onlyAction: ['delete'],
  });
  await rules.filter([CHANGE]);
  await rules.filter([pairOf(configMap('one', { a: '1' }), configMap('one', { a: '1' }))]);
  rules.shows(CHANGE.ref);
  expect(rules.unmatched().map(({ message }) => message.replace(' matched nothing', ''))).toEqual([
    "--ignore-manager 'nobody'",
    "--mask 'spec.token'",
    "--ignore 'spec.replicaz'",
    "--filter 'del(.spec.templat)'",
    `--filter 'select(.kind == "deployment")'`,
    'the kind filter deploy',
  ]);
});
