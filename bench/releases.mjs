// Rows for many Helm releases at once: a helmfile, and drift.
import fs from 'node:fs';
import path from 'node:path';
import { dump } from 'js-yaml';
import pLimit from 'p-limit';
import { KPLAN, ROOT } from '../scripts/lib/project.mjs';
import { inTurns, relay, timed, timedKplan } from './measure.mjs';
import { clusterAt, cwd, reportGrowth, reportMemory, reportRace, save, where } from './setting.mjs';

const SHOP = path.join(ROOT, 'examples/shop');

/** Three tiers of ten releases, each in a namespace of its own. Each needs one of the tier before. */
function helmfile(version) {
  const releases = Array.from({ length: 30 }, (_, at) => ({
    name: `app-${at}`,
    namespace: `team-${at}`,
    chart: './shop',
    needs: at < 10 ? [] : [`team-${at - 10}/app-${at - 10}`],
    values: [{ image: `registry.example/app-${at}:${version}` }],
  }));
  return dump({ releases });
}

export const RELEASE_ROWS = {
  async helmfile() {
    const cluster = await clusterAt(0);
    fs.cpSync(SHOP, path.join(cwd, 'shop'), { recursive: true });
    save('helmfile.yaml', helmfile(1));
    await timed([process.execPath, KPLAN, 'install-plugin', 'helm-diff'], where());
    await timed(['helmfile', 'sync'], where(cluster.kubeconfig));
    save('helmfile.yaml', helmfile(2));
    const distant = where(cluster.writeKubeconfig({ cluster: { server: await relay(cluster.port, 40) } }));
    const runs = await inTurns(
      3,
      () => timedKplan(['-o', 'json', 'helmfile', 'apply'], { ...distant, changes: 30 }),
      () => timed(['helmfile', 'diff'], { ...distant, env: { ...distant.env, KPLAN_MODE: 'server' } }),
    );
    reportRace('a helmfile of 30 releases, 40 ms away', runs, 2);
  },

  async drift() {
    const cluster = await clusterAt(1);
    const runs = [];
    let installed = 0;
    for (const count of [20, 200]) {
      const added = Array.from({ length: count - installed }, (_, at) => installed + at);
      await pLimit(4).map(added, async (at) => {
        const place = ['-n', `drifting-${at % 40}`];
        await timed(['helm', 'install', `app-${at}`, SHOP, ...place, '--create-namespace'], where(cluster.kubeconfig));
        if (at % 10 === 0) {
          await timed(
            ['kubectl', 'scale', 'deployment', `app-${at}`, '--replicas=5', ...place],
            where(cluster.kubeconfig),
          );
        }
      });
      installed = count;
      runs.push(
        ...(await inTurns(3, () =>
          timedKplan(['drift', '-A', '--fail-on', 'drift'], where(cluster.kubeconfig, { status: 4 })),
        )),
      );
    }
    reportGrowth('drift in 200 releases, against 20', ...runs);
    reportMemory('drift in 200 releases', runs[1], 300);
  },
};
