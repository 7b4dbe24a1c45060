import { switchedOn, type GivenFlag } from '../../../flags/flags.js';
import type { Host } from '../../../host/host.js';
import type { Manifest } from '../../../objects/manifests.js';
import { leavesOf } from '../../../secrets/leaves.js';
import { manifestReader } from '../manifest.js';
import { runOffline } from '../run.js';
import { helmError } from '../secrets.js';
import { defaultSecretsOf, loadStreams, possibleSecretsIn } from '../values-input.js';
import { HelmFailure, outputOf } from './output.js';
import { mergedValues } from './values.js';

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
    const run = {
      form: 'template',
      flags: [switchedOn('include-crds'), ...loaded],
      positionals: [release, chart],
    } as const;
    const [rendered, values] = await Promise.all([
      runOffline(run, host, namespace),
      mergedValues(loaded, host, namespace),
    ]);
    const manifests = manifestReader()(outputOf(rendered), chart);
    const labelled = leavesOf(values).filter((leaf) => leaf.isLabelledSecret);
    return { manifests, secrets: [...labelled.map(({ text }) => text), ...(await defaultSecretsOf(chart, host))] };
  } catch (error) {
    if (!(error instanceof HelmFailure)) throw error;
    throw helmError(error, showSecrets ? [] : await possibleSecretsIn(loaded, chart, host), [release, chart]);
  }
}
