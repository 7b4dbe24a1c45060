// Plants a fresh secret in each place that one can travel from, and looks for it in everything that kplan leaves.
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FORMATS } from '../../src/report/options.js';
import { render } from '../../src/report/render.js';
import { useCluster, workspace } from '../support/cluster.js';
import { chartFiles } from '../support/folders.js';
import { configMap, secret } from '../support/objects.js';
import { proxyBefore, sendStatus } from '../support/servers.js';
import { spellingsOf } from '../support/sources.js';

const cluster = useCluster();
const PLACES = ['literal', 'values', 'set', 'file', 'keyed', 'lookedUp', 'byHand', 'repository', 'hook'];
const secretText = fc
  .string({ unit: fc.constantFrom(...'abcXYZ0189-_+/!@%'), minLength: 14, maxLength: 30, size: 'max' })
  .map((text) => `S3${text}x`);
const secretsFor = (seed) => {
  const drawn = fc.sample(fc.noBias(secretText), { seed, numRuns: PLACES.length });
  return Object.fromEntries(PLACES.map((place, index) => [place, drawn[index]]));
};

const template = ({ literal, hook }) => `
{{ $found := (lookup "v1" "Secret" .Release.Namespace "outside").data.pin | b64dec }}
{{ if .Values.explode }}{{ fail (printf "bad: %s %s %s %s" .Values.first .Values.second .Values.third $found) }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: keys, annotations: {hint: "{{ .Values.first }}"}}
data: {first: "{{ .Values.first | b64enc }}"}
stringData: {literal: "${literal}", dsn: "db://u:{{ .Values.second }}@h/{{ .Values.third }}"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: copies
  annotations: {found: "{{ $found }}"}
  labels: {refused: "{{ if .Values.refuse }}{{ .Values.first }} !{{ end }}"}
data: {keyed: "{{ .Values.adminPassword }}", packed: "{{ .Values.second | b64enc }}", url: "{{ $found | urlquery }}", hook: "${hook}"}
---
apiVersion: v1
kind: Secret
metadata: {name: for-hooks, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
stringData: {k: "${hook}"}
`;
const filesFor = (folder, planted) => ({
  ...chartFiles(folder, template(planted)),
  [`${folder}.yaml`]: { first: planted.values, adminPassword: planted.keyed },
  [`${folder}.txt`]: planted.file,
});
const flagsFor = (folder, planted) => [
  `./${folder}`,
  '-f',
  `${folder}.yaml`,
  `--set=second=${planted.set}`,
  `--set-file=third=${folder}.txt`,
  `--password=${planted.repository}`,
];

function filesUnder(folder) {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [];
  return names.map((name) => path.join(folder, name)).filter((file) => fs.statSync(file).isFile());
}

/** Runs kplan, and asserts that no secret is in its output, in any format of its plan, or in its cache. */
async function expectNoSecrets(work, args, secrets) {
  const saved = path.join(work.dir, 'plan.json');
  fs.rmSync(saved, { force: true });
  const { status, stdout, stderr } = await work.kplan(['--out', saved, '-C', '-1', ...args], {
    env: { KPLAN_DEBUG: '1' },
  });
  const plans = fs.existsSync(saved) ? [JSON.parse(fs.readFileSync(saved, 'utf8'))] : [];
  const drawn = plans.flatMap((plan) => FORMATS.map((format) => render(plan, { format, context: -1 })));
  const cached = filesUnder(path.join(work.env.XDG_CACHE_HOME, 'kplan')).map((file) => fs.readFileSync(file, 'latin1'));
  const everything = [stdout, stderr, ...drawn, ...cached].join('\n');
  const leaked = Object.entries({ ...secrets, token: cluster.tokens.planner }).filter(([, text]) =>
    spellingsOf(text).some((spelling) => everything.includes(spelling)),
  );
  expect(
    leaked.map(([place]) => place),
    `leaks from kplan ${args.join(' ')}`,
  ).toEqual([]);
  return { status, stdout, stderr };
}

const both = (old, next) => ({
  ...next,
  ...Object.fromEntries(Object.entries(old).map(([place, text]) => [`old ${place}`, text])),
});

test.each([3, 4])('Helm %i', async (helm) => {
  const old = secretsFor(helm);
  // The looked-up Secret is as it was: once it is overwritten, nothing shows that its old copies were secret.
  const next = { ...secretsFor(helm + 10), lookedUp: old.lookedUp };
  const work = await workspace(cluster, { helm, files: { ...filesFor('old', old), ...filesFor('new', next) } });
  await work.apply([secret('outside', { pin: old.lookedUp })]);
  await work.helm(['install', 'app', ...flagsFor('old', old)]);
  await work.kubectl(['patch', 'secret', 'keys', '-p', JSON.stringify({ stringData: { extra: old.byHand } })]);
  const check = (...args) => expectNoSecrets(work, args, both(old, next));
  const upgrade = ['helm', 'upgrade', 'app', ...flagsFor('new', next)];

  for (const mode of ['server', 'three-way', 'full', 'source']) {
    expect(await check('--mode', mode, ...upgrade)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('literal: (sensitive, new)'),
    });
  }
  expect((await check(...upgrade, '--set=refuse=true')).status).toBe(3);
  expect(await check(...upgrade, '--set=explode=true')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('bad: (sensitive)'),
  });
  expect((await check(...upgrade, `--set=a=b,${next.byHand}`)).status).toBe(1);
  expect((await work.kplan(['--show-secrets', ...upgrade])).stdout).toContain(next.keyed);

  await work.helm(upgrade.slice(1));
  expect((await check('helm', 'rollback', 'app')).status).toBe(0);
  expect((await check('helm', 'uninstall', 'app')).status).toBe(0);
  expect((await check('diff', 'revision', 'app', '1', '2')).status).toBe(0);
});

test('kubectl and files', async () => {
  const [old, next] = [secretsFor(1), secretsFor(2)];
  const objects = ({ literal, values }) => [
    secret('keys', { a: literal, b: `user:${values}` }),
    configMap('copy', { a: literal }),
  ];
  const work = await workspace(cluster, {
    files: {
      'old.yaml': objects(old),
      'new.yaml': objects(next),
      'unencoded.yaml': [{ ...secret('keys'), data: { a: `${next.literal}!` } }],
      'mistyped.yaml': [{ ...secret('keys'), stringData: { a: [next.literal] } }],
      'broken.yaml': `kind: Secret\nstringData:\n  a: ${next.literal}: x\n`,
      'kustom/kustomization.yaml': {
        secretGenerator: [{ name: 'keys', literals: [`a=${next.literal}`, next.values] }],
      },
    },
  });
  await work.kubectl(['apply', '-f', 'old.yaml']);
  const lines = {
    'files old.yaml new.yaml': 0,
    'kubectl apply -f new.yaml': 0,
    'kubectl apply -f new.yaml --server-side': 0,
    'kubectl replace -f new.yaml': 0,
    'kubectl delete -f old.yaml': 0,
    'kubectl apply -f unencoded.yaml': 3,
    'kubectl apply -f mistyped.yaml': 3,
    'kubectl apply -f mistyped.yaml --server-side': 3,
    'kubectl apply -f broken.yaml': 1,
    'kubectl apply -k kustom': 1,
    [`kubectl apply -f new.yaml --token=${next.repository}`]: 1,
    [`kubectl apply -f http://me:${encodeURIComponent(next.repository)}@127.0.0.1:1/a?token=${encodeURIComponent(next.hook)}`]: 1,
  };
  for (const [line, status] of Object.entries(lines)) {
    expect((await expectNoSecrets(work, line.split(' '), both(old, next))).status, line).toBe(status);
  }
});

test.each([3, 4])("Helm %i: a chart's own functions and errors give no part of a secret away", async (helm) => {
  const templates = `apiVersion: v1
kind: ConfigMap
metadata: {name: forms}
data:
  json: {{ toJson .Values | quote }}
  url: /connect?p={{ urlquery .Values.db.password }}
  pin: "{{ .Values.db.passcode }}"
  yaml: |
    {{- toYaml .Values | nindent 4 }}
  {{ if .Values.raw }}raw: {{ get .Values.db .Values.raw }}{{ end }}
`;
  const db = {
    password: `*MarkOne1<&>'"MarkTwo2 ${'word '.repeat(20)}MarkSix6!`,
    passcode: 918273645,
    privateKey: 'MarkTen10\n MarkEnd9\n',
  };
  const values = { db: { token: '*MarkOwn7' } };
  const work = await workspace(cluster, {
    helm,
    files: { ...chartFiles('chart', templates, { values }), 'v.yaml': { db } },
  });
  const statuses = [];
  for (const raw of ['', 'password', 'token']) {
    const { status, stdout, stderr } = await work.kplan([
      '-o',
      'json',
      'helm',
      'install',
      'a',
      './chart',
      '-f',
      'v.yaml',
      `--set=raw=${raw}`,
    ]);
    expect(stdout + stderr).not.toMatch(/Mark|18273645/);
    statuses.push(status);
  }
  expect(statuses).toEqual([0, 1, 1]);
});

test('nor does a server that fails', async () => {
  const work = await workspace(cluster, { files: { 'new.yaml': [secret('keys', { a: 'Ab1-MarkOne1-x' })] } });
  const proxy = await proxyBefore(cluster, ({ method }, response) => {
    if (method !== 'GET') sendStatus(response, 500, 'cannot seal "MarkOne1"');
    return method !== 'GET';
  });
  const { status, stderr } = await work.kplan(['kubectl', 'apply', '-f', 'new.yaml'], {
    env: { KUBECONFIG: proxy.kubeconfig() },
  });
  expect([status, stderr]).toEqual([1, expect.stringContaining('cannot seal "(sensitive)"')]);
});
