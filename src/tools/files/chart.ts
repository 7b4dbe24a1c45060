import fs from 'node:fs';
import path from 'node:path';
import { readText } from '../../host/files.js';
import type { Host } from '../../host/host.js';
import { parseYaml } from '../../objects/yaml-read.js';
import { isTellingSecret, leavesOf } from '../../secrets/leaves.js';
import { manifestReader } from '../helm/manifest.js';
import { HelmFailure, mergedValues, templateOutput } from '../helm/render.js';
import { runHelm } from '../helm/run.js';
import { helmError } from '../helm/secrets.js';
import { loadStreams, possibleSecretsIn, withStreamFiles } from '../helm/values-input.js';
import type { ChartSettings, Side } from './files.js';

/** `helm template`, with no cluster: `lookup` finds nothing, and capabilities are Helm's built-in ones. */
export async function renderChart(
  chart: string,
  { release, namespace, flags, showSecrets }: ChartSettings,
  host: Host,
): Promise<Side> {
  const loaded = await loadStreams(flags, host);
  try {
    return await withStreamFiles(loaded, host, async (given) => {
      const run = {
        form: 'template',
        flags: [{ name: 'include-crds', value: 'true' }, ...given],
        positionals: [release, chart],
      } as const;
      const [rendered, values] = await Promise.all([runHelm(run, { host, namespace }), mergedValues(given, { host })]);
      const manifests = manifestReader()(templateOutput(rendered), chart);
      const file = path.join(chart, 'values.yaml');
      const defaults = fs.existsSync(path.resolve(host.cwd, file)) ? parseYaml(await readText(file, host), file) : null;
      const secrets = [
        ...leavesOf(values).filter((leaf) => leaf.isLabelledSecret),
        ...leavesOf(defaults).filter(isTellingSecret),
      ];
      return { manifests, secrets: secrets.map(({ text }) => text) };
    });
  } catch (error) {
    if (!(error instanceof HelmFailure)) throw error;
    throw helmError(error, showSecrets ? [] : await possibleSecretsIn(loaded, host), [release, chart]);
  }
}
