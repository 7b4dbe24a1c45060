import type { Host } from '../../../host/host.js';
import { leavesOf } from '../../../secrets/leaves.js';
import type { ChartSettings, Side } from '../../files.js';
import { manifestReader } from '../manifest.js';
import { runOffline } from '../run.js';
import { helmError } from '../secrets.js';
import { defaultSecretsOf, loadStreams, possibleSecretsIn, withStreamFiles } from '../values-input.js';
import { HelmFailure, mergedValues, templateOutput } from './render.js';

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
      const [rendered, values] = await Promise.all([runOffline(run, host, namespace), mergedValues(given, { host })]);
      const manifests = manifestReader()(templateOutput(rendered), chart);
      const labelled = leavesOf(values).filter((leaf) => leaf.isLabelledSecret);
      return { manifests, secrets: [...labelled.map(({ text }) => text), ...(await defaultSecretsOf(chart, host))] };
    });
  } catch (error) {
    if (!(error instanceof HelmFailure)) throw error;
    throw helmError(error, showSecrets ? [] : await possibleSecretsIn(loaded, chart, host), [release, chart]);
  }
}
