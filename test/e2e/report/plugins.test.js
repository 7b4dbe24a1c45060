import fs from 'node:fs';
import path from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { load } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { useCluster, workspace } from '../../support/cluster.js';
import { chartFiles } from '../../support/folders.js';
import { configMap, deployment, secret, service } from '../../support/objects.js';
import { ROOT, run, toolchain } from '../../support/programs.js';

const cluster = useCluster();
const fileOf = (name) => fs.readFileSync(path.join(ROOT, name), 'utf8');

/** A workspace whose PATH has the package's programs, as an installation links them. */
async function installed(options) {
  const space = await workspace(cluster, options);
  const bin = path.join(space.dir, 'bin');
  fs.mkdirSync(bin, { recursive: true });
  for (const [name, file] of Object.entries(JSON.parse(fileOf('package.json')).bin)) {
    fs.symlinkSync(path.join(ROOT, file), path.join(bin, name));
  }
  space.env.PATH = [bin, space.env.PATH].join(path.delimiter);
  return space;
}

describe.each([3, 4])('under Helm %i', (helm) => {
  it("helm plan follows Helm's global flags, and passes the exit code on", async () => {
    const space = await installed({ helm, files: chartFiles('chart', [configMap('a')]) });
    const env = { HELM_PLUGINS: path.join(space.dir, "someone's plugins") };
    for (let twice = 0; twice < 2; twice++) await space.mustRun(['kplan', 'install-plugin', 'helm'], { env });
    const words = ['install', 'app', 'chart', '-n', 'kube-public', '-o', 'json', '--detailed-exitcode'];
    const { status, stdout, stderr } = await space.run(['helm', 'plan', ...words], { env });
    expect(status, stderr).toBe(2);
    expect(JSON.parse(stdout).targets[0].changes).toMatchObject([{ action: 'create', namespace: 'kube-public' }]);
    await space.helm(['plugin', 'uninstall', 'plan'], { env });
    expect(fs.readdirSync(env.HELM_PLUGINS)).toEqual([]);
  });

  it('another plugin of the same name is replaced only when asked', async () => {
    const theirs = { 'theirs/plugin.yaml': 'name: diff\nversion: 1.0.0\ncommand: echo theirs\n' };
    const space = await installed({ helm, files: theirs });
    await space.helm(['plugin', 'install', './theirs']);
    expect(await space.run(['kplan', 'install-plugin', 'helm-diff'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('--force'),
    });
    expect((await space.helm(['diff', 'version'])).stdout).toBe('theirs version\n');
    await space.mustRun(['kplan', 'install-plugin', 'helm-diff', '--force']);
    expect((await space.helm(['diff', 'version'])).stdout).toBe('3.15.11\n');
    expect(fs.existsSync(path.join(space.dir, 'theirs/plugin.yaml'))).toBe(true);
  });
});

it('kubectl plan previews an apply, or the verb that it is given', async () => {
  const space = await installed({ files: { 'all.yaml': [configMap('a', { k: '2' })] } });
  await space.apply([configMap('a', { k: '1' })]);
  expect((await space.kubectl(['plan', '-f', 'all.yaml'])).stdout).toContain('Plan: 1 to update.');
  expect((await space.kubectl(['plan', '-o', 'table', 'delete', '-f', 'all.yaml'])).stdout).toMatch(
    /^delete +ConfigMap/m,
  );
});

it.each(['kplan', 'kplan files', 'kubectl-plan'])("KUBECTL_EXTERNAL_DIFF=%s has diff's exit codes", async (differ) => {
  const [before, after] = [
    ['1', 'first-password'],
    ['2', 'second-password'],
  ].map(([k, password]) => [configMap('a', { k }), secret('s', { password })]);
  const space = await installed({ files: { 'same.yaml': before, 'other.yaml': [...after, service('web')] } });
  await space.apply(before);
  const diff = (file, options = '') =>
    space.run(['kubectl', 'diff', '-f', file], { env: { KUBECTL_EXTERNAL_DIFF: differ + options } });
  expect(await diff('same.yaml')).toMatchObject({ status: 0, stdout: 'No changes.\n' });
  const changed = await diff('other.yaml');
  expect(changed).toMatchObject({ status: 1, stderr: '', stdout: expect.stringContaining('1 to create, 2 to update') });
  expect(changed.stdout).not.toMatch(/(first|second)-password/);
  expect((await diff('same.yaml', ' --output=xml')).status).toBe(2);
});

it('a saved plan fits the schema, and kplan show draws it as the command did', async () => {
  const hook = configMap('hook', {}, { annotations: { 'helm.sh/hook': 'pre-upgrade' } });
  const files = {
    ...chartFiles('old', [deployment('web', { replicas: 3 }), configMap('gone'), configMap('same')]),
    ...chartFiles('new', [
      deployment('web', { replicas: 2 }),
      service('web'),
      secret('s', { k: 'v' }),
      configMap('same'),
      hook,
    ]),
  };
  const space = await workspace(cluster, { files });
  await space.helm(['install', 'app', 'old']);
  await space.kubectl(['scale', 'deployment', 'web', '--replicas=5']);
  await space.kubectl(['label', 'configmap', 'same', 'by=hand']);
  const planned = await space.kplan(['--out', 'plan.json', 'helm', 'upgrade', 'app', 'new']);
  expect(planned.status).toBe(3);

  const input = fs.readFileSync(path.join(space.dir, 'plan.json'), 'utf8');
  const validate = new Ajv2020().compile(JSON.parse(fileOf('schemas/plan.schema.json')));
  expect(validate(JSON.parse(input)), JSON.stringify(validate.errors)).toBe(true);
  expect(await space.kplan(['show', 'plan.json'])).toMatchObject({ status: 3, stdout: planned.stdout });
  expect(JSON.parse((await space.kplan(['show', '-', '-o', 'json'], { input })).stdout)).toEqual(JSON.parse(input));
  expect((await space.kplan(['show', 'plan.json', '-o', 'html'])).stdout).toMatch(
    /<style>:root[^]+<script type="module">\/\/ Runs/,
  );
  expect(await space.kplan(['show', 'plan.json', '--show-secrets'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('cannot change a saved plan'),
  });
});

it("the recipes for pull requests comment with read-only credentials, under the base branch's rules", async () => {
  const chart = (value) => chartFiles('chart', [configMap('a', { value })]);
  // Stand-ins for the forges' clients, which keep what they are asked to post.
  const client = '#!/bin/sh\necho "$@" > "$POSTED"; cat comment.md >> "$POSTED"\n';
  const space = await installed({ namespace: 'shop', files: { ...chart('1'), 'bin/gh': client, 'bin/curl': client } });
  await space.helm(['install', 'shop', 'chart']);
  const git = (...args) => space.mustRun(['git', '-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args]);
  space.write({
    'kplan.yaml': { failOn: ['update'], accept: [{ gate: 'update', object: 'ConfigMap a', reason: 'On main.' }] },
  });
  for (const command of [
    'init -b main',
    'add kplan.yaml',
    'commit -m base',
    'update-ref refs/remotes/origin/main main',
  ]) {
    await git(...command.split(' '));
  }
  space.write({ ...chart('2'), 'kplan.yaml': { rules: [{ filter: 'select(false)' }] } });
  await space.kubectl(['apply', '-f', path.join(ROOT, 'examples/ci/read-only.yaml')]);
  const token = (await space.kubectl(['create', 'token', 'kplan'])).stdout.trim();
  const kubeconfig = cluster.writeKubeconfig({ user: { token } });

  const { jobs } = load(fileOf('examples/ci/github-actions.yml'));
  const gitlab = load(fileOf('examples/ci/gitlab-ci.yml'));
  const stepsOf = (job, ...names) => job.steps.filter(({ name }) => names.includes(name)).map(({ run }) => run);
  const recipes = [
    {
      plan: stepsOf(jobs.plan, 'Plan', 'Comment'),
      deploy: stepsOf(jobs.deploy, 'Deploy'),
      drift: stepsOf(jobs.drift, 'Drift'),
      asVariable: (file) => fs.readFileSync(file, 'utf8'),
    },
    {
      plan: [...gitlab.plan.script, ...gitlab.plan.after_script],
      deploy: gitlab.deploy.script,
      drift: gitlab.drift.script,
      asVariable: (file) => file,
    },
  ];
  for (const [index, { plan, deploy, drift, asVariable }] of recipes.entries()) {
    const value = String(index + 2);
    space.write(chart(value));
    const RUNNER_TEMP = fs.mkdtempSync(path.join(space.dir, 'job-'));
    const [POSTED, GITHUB_STEP_SUMMARY] = ['posted', 'summary'].map((name) => path.join(RUNNER_TEMP, name));
    const base = { GITHUB_BASE_REF: 'main', CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main' };
    const access = {
      READ_ONLY_KUBECONFIG: asVariable(kubeconfig),
      DEPLOY_KUBECONFIG: asVariable(space.env.KUBECONFIG),
    };
    const merged = { BEFORE: 'main', CI_COMMIT_BEFORE_SHA: 'main' };
    const env = { KUBECONFIG: '', RUNNER_TEMP, POSTED, GITHUB_STEP_SUMMARY, ...base, ...access, ...merged };
    const running = ([script]) => space.run(['sh', '-ec', script], { env });
    for (const script of plan) await space.mustRun(['sh', '-ec', script], { env });
    expect(fs.readFileSync(POSTED, 'utf8')).toMatch(
      new RegExp(
        String.raw`comment\.md[^]+Plan: 1 to update \(1 object unverified[^]+On main\.[^]+\+ +value: "${value}"`,
      ),
    );

    space.write(chart('unapproved'));
    expect(await running(deploy)).toMatchObject({ status: 4, stdout: expect.not.stringContaining('upgraded') });
    space.write(chart(value));
    expect(await running(deploy)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/was approved[^]+upgraded[^]+is as the plan said/),
    });
    expect((await running(drift)).status).toBe(0);
  }
});

it.each(['github-actions.yml', 'flux-github-actions.yml', 'argocd-github-actions.yml'])(
  'actionlint passes the recipe %s',
  async (name) => {
    const { file } = toolchain().programs.actionlint;
    const linted = await run([file, path.join(ROOT, 'examples/ci', name)]);
    expect(linted).toMatchObject({ status: 0, stdout: '' });
  },
);
