// Gates on a real cluster: hooks, drift, and the loss of data.
import { describe, expect, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { chartFiles } from '../support/folders.js';
import { configMap, deployment } from '../support/objects.js';
import { asGetter } from '../support/readers.js';
import { definition, widget } from '../support/widgets.js';

const cluster = useCluster();
const UPGRADE = ['helm', 'upgrade', 'app', './chart'];
const statusUnder = async (work, gate, command, options) =>
  (await work.kplan(['--fail-on', gate, ...command], options)).status;

const migration = (image, more = '') => `
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-{{ randAlphaNum 5 | lower }}
  annotations: {helm.sh/hook: "pre-upgrade,post-upgrade", at: {{ now | quote }}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: main, image: "${image}", args: ["migrate --run={{ uuidv4 }} ${more}"]}
---
apiVersion: v1
kind: Secret
metadata: {name: for-hook, annotations: {helm.sh/hook: pre-upgrade}}
stringData: {token: "{{ randAlphaNum 20 }}", password: "CANARY-${image}"}
`;

describe.each([3, 4])('Helm %i', (helm) => {
  async function installed(templates, ...flags) {
    const work = await workspace(cluster, { helm, files: chartFiles('chart', templates) });
    await work.helm(['install', 'app', './chart', ...flags]);
    return work;
  }

  test('a hook is compared with the last revision, less its random values', async () => {
    const work = await installed(migration('migrate:2'));
    const planned = (...flags) => work.plan(['--detailed-exitcode', ...UPGRADE, ...flags]);
    const same = await planned();
    expect([same.status, same.target.hooks.map(({ change }) => change)]).toEqual([0, Array(3).fill('unchanged')]);

    work.write(chartFiles('chart', migration('migrate:3', '--drop-all')));
    const { status, target, stdout } = await planned();
    expect([status, target.changes]).toEqual([2, []]);
    expect(target.hooks.map(({ fields }) => fields.map(({ path }) => path.split('.').at(-1)).sort())).toEqual([
      ['password'],
      ['args[0]', 'image'],
      ['args[0]', 'image'],
    ]);
    expect(stdout).not.toContain('CANARY');
    const text = (await work.kplan(UPGRADE)).stdout;
    expect(text.match(/\+ .*--drop-all/g)).toHaveLength(1);
    expect(text).toContain('Plan: 2 new or changed hooks, but no object.');
    expect((await planned('--no-hooks')).status).toBe(0);
    expect((await planned('--ignore=spec', '--ignore=data')).status).toBe(0);
  });

  test('drift is what a person changed, added or deleted', async () => {
    const work = await installed([deployment('web'), configMap('settings')]);
    const status = (...flags) => statusUnder(work, 'drift', [...flags, ...UPGRADE]);
    await work.kubectl(['rollout', 'restart', 'deployment', 'web']);
    await work.kubectl(['annotate', 'configmap', 'settings', 'a=b', '--field-manager=cert-manager-cainjector']);
    expect([await status(), await status('--mode=full')]).toEqual([0, 4]);
    await work.kubectl(['annotate', 'configmap', 'settings', 'a-']);
    expect(await status('--mode=full')).toBe(0);

    await work.kubectl(['label', 'configmap', 'settings', 'by=hand']);
    expect(await status()).toBe(4);
    await work.kubectl(['delete', 'configmap', 'settings']);
    expect([await status(), await status('--mode=three-way'), await status('--mode=source')]).toEqual([4, 4, 0]);
    expect((await work.plan(UPGRADE)).changes).toMatchObject([{ action: 'create', deletedByHand: true }]);
  });

  test('an object that a failed install never made is no drift, nor is a namespace that was there', async () => {
    const work = await workspace(cluster, { helm, files: chartFiles('chart', [configMap('a', { 'bad key': '' })]) });
    await work.kubectl(['label', 'namespace', work.namespace, 'team=shop']);
    const first = [...UPGRADE, '--install', '--create-namespace'];
    expect((await work.run(first)).status).toBe(1);
    work.write(chartFiles('chart', [configMap('a')]));
    expect(await statusUnder(work, 'drift', UPGRADE)).toBe(0);
    work.write(chartFiles('chart', [configMap('b')]));
    expect(await statusUnder(work, 'drift', first.with(2, 'other'))).toBe(0);
  });
});

test("a namespace's labels from before its first apply are no drift", async () => {
  const work = await workspace(cluster);
  work.write({ 'new.yaml': [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: work.namespace } }] });
  await work.kubectl(['label', 'namespace', work.namespace, 'team=shop']);
  expect(await statusUnder(work, 'drift', ['kubectl', 'apply', '-f', 'new.yaml'])).toBe(0);
});

describe('loses-data follows the data', () => {
  const text = { type: 'string' };
  const FIELDS = { size: text, backup: text, tier: { ...text, default: 'basic' }, spare: text };
  async function defined(...specs) {
    const work = await workspace(cluster);
    const group = `${work.namespace}.test`;
    const without = (...names) =>
      definition(group, Object.fromEntries(Object.entries(FIELDS).filter(([name]) => !names.includes(name))));
    await work.apply([without()]);
    await work.kubectl(['wait', '--for=condition=Established', `crd/widgets.${group}`]);
    const objects = specs.map((spec, index) => ({ ...widget(group, spec), metadata: { name: `w${index}` } }));
    if (objects.length > 0) await work.apply(objects);
    const planned = (verb, sent, options, ...flags) => {
      work.write({ 'new.yaml': sent });
      return work.plan([...flags, '--fail-on', 'loses-data', 'kubectl', verb, '-f', 'new.yaml'], options);
    };
    return { work, without, objects, planned };
  }

  test('a definition that goes', async () => {
    const empty = await defined();
    expect((await empty.planned('delete', [empty.without()])).status).toBe(0);
    const { work, without, planned } = await defined({ size: '1' }, { size: '2' });
    expect(await planned('delete', [without()])).toMatchObject({
      status: 4,
      changes: [{ lostData: { objects: 2 } }, {}, {}],
    });
    expect((await work.kplan(['kubectl', 'delete', '-f', 'new.yaml'])).stdout).toContain('(loses data: 2 objects)');
  });

  test('a schema that drops a field', async () => {
    const { work, without, objects, planned } = await defined({ size: '1', backup: 'nightly' }, { size: '2' });
    expect((await planned('apply', [without('spare', 'tier')])).status).toBe(0);
    expect((await planned('apply', [without('backup'), { ...objects[0], spec: { size: '1' } }])).status).toBe(0);
    expect((await planned('apply', [without('backup')], {}, '--ignore=spec.versions')).status).toBe(0);
    expect(await planned('apply', [without('backup', 'spare')])).toMatchObject({
      status: 4,
      changes: [{ lostData: { objects: 1, fields: ['spec.backup'] } }],
    });
    await work.kubectl(['apply', '-f', 'new.yaml']);
    await expect
      .poll(async () => (await work.get(`widgets.${work.namespace}.test`, 'w0')).spec.backup, { timeout: 60_000 })
      .toBeUndefined();
  });

  test('a list that is forbidden is never taken for an empty one', async () => {
    const { work, without, planned } = await defined();
    const getter = await asGetter(work);
    for (const [verb, sent] of [
      ['delete', without()],
      ['apply', without('backup')],
    ]) {
      const { status, target } = await planned(verb, [sent], getter, '--mode=three-way');
      expect([status, target.problems]).toEqual([4, []]);
      expect(target.unchecked).toMatchObject([{ reason: expect.stringContaining('no permission to list widgets') }]);
    }
    expect((await work.kplan(['kubectl', 'apply', '-f', 'new.yaml'], getter)).stdout).toMatch(
      /^ {2}Not checked +whether any Widget/m,
    );
    const wider = without();
    wider.spec.names.shortNames = ['wg'];
    expect((await planned('apply', [wider], getter)).status).toBe(0);
  });

  test('a namespace that goes', async () => {
    const work = await workspace(cluster);
    const deletion = ['--fail-on', 'loses-data', 'kubectl', 'delete', 'namespace', work.namespace];
    await work.apply([configMap('kube-root-ca.crt')]);
    expect((await work.plan(deletion)).status).toBe(0);
    await work.apply([configMap('a')]);
    expect(await work.plan(deletion)).toMatchObject({ status: 4, changes: [{ lostData: { objects: 1 } }] });
  });
});
