// A place where a released script or program can run: the examples, with their release installed.
import fs from 'node:fs';
import path from 'node:path';
import { workspace } from './cluster.js';
import { ROOT } from './programs.js';

/** `product` is the built checkout that `kplan` and `import 'kplan'` then lead to. */
export async function placeOfCallers(cluster, release, product = ROOT) {
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${product}/dist/kplan.js' "$@"\n`;
  const work = await workspace(cluster, { files: { 'bin/kplan': launcher } });
  fs.cpSync(path.join(ROOT, 'examples'), work.dir, { recursive: true });
  fs.mkdirSync(path.join(work.dir, 'node_modules'));
  fs.symlinkSync(product, path.join(work.dir, 'node_modules/kplan'));
  fs.copyFileSync(path.join(release, 'program.mjs'), path.join(work.dir, 'program.mjs'));
  await work.helm(['install', 'shop', 'shop']);
  const env = { PATH: `${work.dir}/bin:${work.env.PATH}` };
  return {
    script: async () => (await work.mustRun(['sh', path.join(release, 'script.sh')], { env })).stdout,
    program: async () => (await work.mustRun([process.execPath, 'program.mjs'])).stdout,
  };
}
