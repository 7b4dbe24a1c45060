// What all rows share: a folder, API servers, and the report.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { dump } from 'js-yaml';
import { startControlPlane } from '../scripts/lib/control-plane.mjs';
import { ensureToolchain } from '../scripts/lib/toolchain.mjs';
import { REMOTE } from '../test/support/flux-objects.js';
import { timed } from './measure.mjs';

export const toolchain = ensureToolchain();
export const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'kplan-bench-'));
const clusters = [];
export const clusterAt = (index) => (clusters[index] ??= startControlPlane(toolchain));
export const where = (KUBECONFIG = '', more = {}) => ({
  cwd,
  env: { PATH: toolchain.paths[4], HOME: cwd, KUBECONFIG },
  ...more,
});

export function save(name, content) {
  fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
  fs.writeFileSync(
    path.join(cwd, name),
    Array.isArray(content) ? content.map((object) => `---\n${dump(object, { noRefs: true })}`).join('') : content,
  );
  return name;
}

let missed = 0;
export function report(what, figure, isMet = true, goal = '') {
  missed += isMet ? 0 : 1;
  console.log(`${what.padEnd(50)}${figure.padEnd(42)}${goal && `goal: ${goal}`}${isMet ? '' : '  MISSED'}`);
}
export const s = ({ seconds }) => `${seconds.toFixed(2)} s`;
export const reportMemory = (what, { megabytes }, most) =>
  report(`${what}, peak memory`, `${megabytes} MB`, megabytes < most, `under ${most} MB`);
export function reportRace(what, [ours, theirs], least) {
  const ratio = theirs.seconds / ours.seconds;
  report(what, `${s(ours)} against ${s(theirs)}: ${ratio.toFixed(1)}x`, ratio >= least, `${least}x`);
}
export function reportGrowth(what, small, large) {
  const ratio = large.seconds / small.seconds;
  report(what, `${s(large)} against ${s(small)}: ${ratio.toFixed(1)}x`, ratio <= 12, 'at most 12x');
}

export const hasMissed = () => missed > 0;

export async function clearAway() {
  await Promise.all(clusters.map(async (cluster) => (await cluster)?.stop()));
  fs.rmSync(cwd, { recursive: true, force: true });
}

/** Makes the folder a checkout, with all that it holds in origin/main. */
export async function commit(folder) {
  const git = (...words) =>
    timed(['git', '-C', folder, '-c', 'user.name=b', '-c', 'user.email=b@example.com', ...words], where());
  await git('init', '--initial-branch=main');
  await git('remote', 'add', 'origin', REMOTE);
  await git('add', '--all');
  await git('commit', '--message=base');
  await git('update-ref', 'refs/remotes/origin/main', 'HEAD');
}
