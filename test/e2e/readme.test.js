// The README's commands run, and the manual's links lead somewhere. demo.test.js checks the plan that it shows.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { KPLAN, ROOT } from '../support/programs.js';

const cluster = useCluster();
const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8');

test('each kplan command prints a plan and exits 0', async () => {
  const work = await workspace(cluster, {
    files: { 'bin/kplan': `#!/bin/sh\nexec '${process.execPath}' '${KPLAN}' "$@"\n` },
  });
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
