// The commands of the README and the manual run, and their links lead somewhere. demo.test.js checks the README's plan.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { configMap } from '../support/objects.js';
import { KPLAN, ROOT } from '../support/programs.js';

const cluster = useCluster();
const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8');

const LAUNCHER = { 'bin/kplan': `#!/bin/sh\nexec '${process.execPath}' '${KPLAN}' "$@"\n` };

test('each kplan command prints a plan and exits 0', async () => {
  const work = await workspace(cluster, { files: LAUNCHER });
  fs.cpSync(path.join(ROOT, 'examples'), path.join(work.dir, 'examples'), { recursive: true });
  const lines = read('README.md').match(/^kplan .*/gm);
  expect(lines.length).toBeGreaterThan(5);
  for (const line of lines) {
    const { stdout } = await work.mustRun(['sh', '-c', line], { env: { PATH: `${work.dir}/bin:${work.env.PATH}` } });
    expect(stdout, line).toMatch(
      /^kplan (--expect|drift)/.test(line) ? /the plan that was approved|^No drift/m : /shop/,
    );
  }
});

describe('the first command of a page prints a plan', () => {
  let work;
  beforeAll(async () => {
    const notes = [configMap('shop-notes')];
    const files = {
      ...LAUNCHER,
      'prod.yaml': read('examples/release-2.yaml'),
      'config/notes.yaml': notes,
      'overlays/prod/notes.yaml': notes,
      'overlays/prod/kustomization.yaml': 'resources: [notes.yaml]\n',
      'new.yaml': notes,
    };
    work = await workspace(cluster, { files, namespace: 'shop' });
    fs.cpSync(path.join(ROOT, 'examples/shop'), path.join(work.dir, 'chart'), { recursive: true });
    await work.helm(['install', 'shop', './chart']);
  });

  // The pages that need more than a cluster have tests of their own.
  const pages = 'helm kubectl kapp modes gates rules output forecast approval drift problems plan-format limits';
  test.each(pages.split(' '))('%s.md', async (page) => {
    const [, line] = /```sh\n(.*)/.exec(read(`docs/${page}.md`));
    const { stdout } = await work.mustRun(['sh', '-c', line], { env: { PATH: `${work.dir}/bin:${work.env.PATH}` } });
    expect(stdout, line).toMatch(/shop|^No drift/m);
  });
});

test.each([
  'README.md',
  'CONTRIBUTING.md',
  'SECURITY.md',
  ...fs.readdirSync(path.join(ROOT, 'docs')).map((name) => `docs/${name}`),
])('the links of %s', (page) => {
  const anchorsOf = (file) =>
    read(file)
      .match(/^#+ .*/gm)
      .map((heading) =>
        heading
          .toLowerCase()
          .replace(/^#+ |[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, target, anchor]) => {
    const file = target ? path.join(path.dirname(page), target) : page;
    return !fs.existsSync(path.join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
