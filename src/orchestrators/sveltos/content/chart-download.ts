import { createHash } from 'node:crypto';
import path from 'node:path';
import { publicUrl } from '../../../host/net/download.js';
import { writePrivate } from '../../../host/temporary.js';
import { KplanError } from '../../../objects/errors.js';
import { folderIn, readArchive, writeFiles } from '../../../sources/archive.js';
import { pullChart, type ChartPull } from '../../../sources/chart-pull.js';
import type { HelmChart } from '../model/profile-schema.js';
import type { ProfileScope } from '../model/scope.js';
import { readAccess } from './chart-login.js';
import { FLUX_KINDS, openFluxSource } from './sources.js';

interface FetchedChart {
  /** For helm. Never a path that the profile chose. */
  readonly location: string;
  /** The same for the same chart, wherever it has been put. */
  readonly identity: string;
}

/** Puts the chart into `folder`. */
export async function fetchChart(chart: HelmChart, folder: string, scope: ProfileScope): Promise<FetchedChart> {
  const [, scheme = '', namespace = '', name = '', inside = ''] =
    /^(\w+):\/\/([^/]*)\/([^/]*)\/?(.*)/.exec(chart.repositoryURL) ?? [];
  const kind = FLUX_KINDS.find((known) => known.toLowerCase() === scheme.toLowerCase());
  const source = kind && (await openFluxSource({ kind, namespace, name }, scope));
  if (source) {
    const files = await readArchive(source.bytes, source.label);
    writeFiles(files, path.join(folder, 'source'));
    const location = path.join(folder, 'source', folderIn(files, inside, source.label));
    return { location, identity: `${digestOf(source.bytes)}/${inside}` };
  }
  const archive = await pullChart(await pullFor(chart, scope), scope.downloads, scope.host.signal);
  return { location: writePrivate(path.join(folder, 'chart.tgz'), archive), identity: digestOf(archive) };
}

function digestOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

async function pullFor(chart: HelmChart, scope: ProfileScope): Promise<ChartPull> {
  const { repositoryURL, repositoryName, chartName, chartVersion: version, registryCredentialsConfig: config } = chart;
  const refuse = (fault: string, hint: string): KplanError =>
    new KplanError('invalid-chart-source', `release ${chart.releaseName}: ${fault}`, { hint });
  if (!/^(https?|oci):\/\//.test(repositoryURL) || !URL.canParse(repositoryURL)) {
    throw refuse(
      `the repositoryURL ${JSON.stringify(publicUrl(repositoryURL))} is not a chart repository`,
      'Use https://, http://, oci:// or a Flux source. Local paths are refused.',
    );
  }
  const name = chartName.startsWith(`${repositoryName}/`) ? chartName.slice(repositoryName.length + 1) : chartName;
  if (!/^\w[\w.+-]*(\/\w[\w.+-]*)*$/.test(name)) {
    throw refuse(`the chartName ${JSON.stringify(chartName)} is not a chart's name`, 'Local paths are refused.');
  }
  if (!version) throw refuse('chartVersion is required', 'Name the version to deploy.');
  return {
    ...(await readAccess(chart, new URL(repositoryURL), scope)),
    repository: repositoryURL.replace(/(?<=:\/\/)[^/]*@/, '').replace(/\/+$/, ''),
    name,
    version,
    insecure: config.insecureSkipTLSVerify,
    plainHttp: config.plainHTTP,
    passCredentials: chart.options.passCredentialsAll,
    hint: 'Check repositoryURL, chartName, chartVersion and registryCredentialsConfig.',
  };
}
