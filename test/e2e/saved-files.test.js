// Files as people save them give the plan of their clean twin.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { toYaml } from '../../src/objects/yaml-write.js';
import { useCluster, workspace } from '../support/cluster.js';
import { chartFiles } from '../support/folders.js';
import { configMap } from '../support/objects.js';
import { VARIANTS } from '../support/variants.js';

const cluster = useCluster();
const TEXT = { greeting: 'こんにちは, мир', lines: 'one\ntwo\n' };
let work;
beforeAll(async () => {
  const template = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {{ toJson .Values.text }}\n';
  work = await workspace(cluster, {
    files: { ...chartFiles('chart', template), 'clean.yaml': [configMap('a', TEXT)] },
  });
});

const INPUTS = {
  manifest: { value: () => configMap('a', TEXT), command: (file) => ['kubectl', 'apply', '-f', file] },
  'values file': {
    value: () => ({ text: TEXT }),
    command: (file) => ['helm', 'install', 'app', './chart', '-f', file],
  },
  kubeconfig: {
    value: () => JSON.parse(fs.readFileSync(work.plannerEnv.KUBECONFIG, 'utf8')),
    command: (file) => [
      'helm',
      'install',
      'app',
      './chart',
      '--kubeconfig',
      file,
      `--set-json=text=${JSON.stringify(TEXT)}`,
    ],
  },
};

describe.each(Object.entries(INPUTS))('a %s', (kind, { value, command }) => {
  test.each(Object.entries(VARIANTS))('%s', async (name, save) => {
    const file = path.join('my files', `${kind} ${name.replaceAll(',', '')}.yaml`);
    work.write({ [file]: save(toYaml(value()), value()) });
    const [planned, real] = await Promise.all([
      work.kplan(['-o', 'json', ...command(file)]),
      work.run([...command(file), '--dry-run=server']),
    ]);
    expect(planned.status, planned.stderr + real.stderr).toBe(real.status);
    if (real.status === 0) {
      expect(JSON.parse(planned.stdout).targets[0].changes).toMatchObject([
        { action: 'create', after: { data: TEXT } },
      ]);
    }
  });
});

test('64-bit integers stay exact from the file to the server to every format', async () => {
  const pod =
    'apiVersion: v1\nkind: PodTemplate\nmetadata: {name: a}\ntemplate:\n  spec:\n    terminationGracePeriodSeconds: 9007199254740993\n    containers: [{name: a, image: a}]\n';
  work.write({ 'big.yaml': pod });
  for (const format of ['text', 'json', 'yaml', 'diff', 'markdown']) {
    expect((await work.kplan(['-o', format, '-C', '-1', 'kubectl', 'apply', '-f', 'big.yaml'])).stdout, format).toMatch(
      /Seconds"?: ?9007199254740993\b/,
    );
  }
  await work.kubectl(['apply', '-f', 'big.yaml']);
  expect((await work.plan(['kubectl', 'apply', '-f', 'big.yaml'])).changes).toEqual([]);
});
