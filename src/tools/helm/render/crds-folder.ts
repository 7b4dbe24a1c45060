// What an install creates from `crds/` before it renders. A dry run neither creates nor names these.
import fs from 'node:fs';
import path from 'node:path';
import { isOn, switchedOn, valueOf } from '../../../flags/flags.js';
import { withTempFolder } from '../../../host/temporary.js';
import type { Manifest } from '../../../objects/manifests.js';
import { writeFiles } from '../../../sources/archive.js';
import { sourceFlagsIn, valueFlagsIn } from '../flags.js';
import { runAtWindow, type UserRun } from '../run.js';
import { dialogue } from '../window/dialogue.js';
import type { Readings } from '../window/readings.js';
import { sceneOf } from '../window/scene.js';
import { hasDefinitions, skeletonOf } from './chart-skeleton.js';
import { outputOf } from './output.js';
import type { RenderRequest } from './request.js';
import { inheritedValuesFlag } from './values.js';

/**
 * Which subcharts take part depends on the values, so Helm is asked. It is given the chart without its templates, which
 * may fail for want of the very kinds that are being looked for.
 */
export async function crdsFolder(request: RenderRequest, readings: Readings): Promise<Manifest[]> {
  const { command, session, embedding } = request;
  const { args } = command;
  const { baseline, reader } = await request.stored;
  if (isOn(args, 'skip-crds') || (baseline && !embedding?.upgradeCrds)) return [];

  // These runs read nothing of the cluster, but a plugin that fetches the chart or the values may.
  const scene = sceneOf(reader.discovery.versions, [], readings);
  const helm = async (run: UserRun): Promise<string> =>
    outputOf(await runAtWindow(run, dialogue({ readings, scene: async () => scene }).answer, session));

  return withTempFolder(session.host, async (folder) => {
    const skeleton = await skeletonOf(localChart(request) ?? (await pulledChart(request, folder, helm)));
    if (!hasDefinitions(skeleton)) return [];
    const chart = path.join(folder, 'skeleton');
    writeFiles(new Map(skeleton), chart);
    const flags = [
      inheritedValuesFlag(args.flags, baseline),
      ...valueFlagsIn(args.flags),
      switchedOn('include-crds'),
      { name: 'kube-version', value: await session.cluster.version() },
    ];
    const output = await helm({ form: 'template', flags, positionals: ['crds', chart] });
    return reader.readGradually(output, "the chart's crds/");
  });
}

export function localChart({ command, session }: Pick<RenderRequest, 'command' | 'session'>): string | undefined {
  const location = path.resolve(session.host.cwd, command.chart);
  return valueOf(command.args, 'repo') === undefined && fs.existsSync(location) ? location : undefined;
}

async function pulledChart(
  { command }: RenderRequest,
  folder: string,
  helm: (run: UserRun) => Promise<string>,
): Promise<string> {
  const source = sourceFlagsIn(command.args.flags);
  await helm({
    form: 'pull',
    flags: [...source, { name: 'destination', value: folder }],
    positionals: [command.chart],
  });
  const [archive = ''] = fs.readdirSync(folder);
  return path.join(folder, archive);
}
