import type { GivenFlag } from '../../../flags/flags.js';
import type { Host } from '../../../host/host.js';
import type { Manifest } from '../../../objects/manifests.js';
import { leavesOf } from '../../../secrets/leaves.js';
import { manifestReader } from '../manifest.js';
import { runOffline } from '../run.js';
import { helmError } from '../secrets.js';
import { defaultSecretsOf, loadStreams, possibleSecretsIn, withStreamFiles } from '../values-input.js';
import { HelmFailure, mergedValues, templateOutput } from './render.js';

export interface ChartSettings {
  readonly release: string;
  readonly namespace: string | undefined;
  /** Helm's own, such as `values` and `set`. */
  readonly flags: readonly GivenFlag[];
  readonly showSecrets: boolean;
}

/** The objects of a chart or a folder, and any secrets that are known to have gone into them. */
export interface ManifestSet {
  readonly manifests: readonly Manifest[];
  readonly secrets?: readonly string[];
}

/** `helm template`, with no cluster: `lookup` finds nothing, and capabilities are Helm's built-in ones. */
export async function renderChart(
  chart: string,
  { release, namespace, flags, showSecrets }: ChartSettings,
  host: Host,
): Promise<ManifestSet> {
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
