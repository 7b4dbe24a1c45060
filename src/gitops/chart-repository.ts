// A chart from a Helm repository, over HTTP or OCI.
import { download, publicUrl, type Login } from '../host/net/download.js';
import { listAt, own, stringAt } from '../objects/json.js';
import { decodeText } from '../objects/text.js';
import { parseYaml } from '../objects/yaml-read.js';
import { ociClient } from '../sources/oci.js';
import { highestIn } from '../sources/versions.js';
import { missingDependency } from './failure.js';
import { hostOf } from './hosts.js';
import type { RunOnCluster } from './run.js';

export interface Repository {
  readonly url: string;
  readonly login: Login;
  readonly insecure: boolean;
  /** The login goes to a chart on another host too. */
  readonly passCredentials: boolean;
}

export interface ListedChart {
  readonly version: string;
  archive(): Promise<Buffer>;
}

const CHART_LAYER = 'application/vnd.cncf.helm.chart.content.v1.tar+gzip';

/** The highest version in the range. */
export function chartIn(
  repository: Repository,
  name: string,
  range: string,
  scope: RunOnCluster,
): Promise<ListedChart> {
  const lookUp = repository.url.startsWith('oci://') ? inRegistry : inIndex;
  return scope.shared(['chart', repository, name, range], () => lookUp(repository, name, range, scope));
}

function noSuchChart({ url }: Repository, name: string, range: string): Error {
  return missingDependency(
    `${publicUrl(url)} has no chart ${name} in the range ${range}`,
    'Check the name and the version.',
  );
}

async function inIndex(
  repository: Repository,
  name: string,
  range: string,
  { shared, host }: RunOnCluster,
): Promise<ListedChart> {
  const { url, login, passCredentials } = repository;
  const folder = url.replace(/\/*$/, '/');
  const index = await shared(['index', repository], async () => {
    const address = `${folder}index.yaml`;
    return parseYaml(decodeText(await download(address, host, login)), publicUrl(address));
  });
  const entries = listAt(index, 'entries', name);
  const versions = entries.map((entry) => String(own(entry, 'version')));
  const version = highestIn(range, versions);
  if (version === undefined) throw noSuchChart(repository, name, range);
  const location = stringAt(entries[versions.indexOf(version)], 'urls', 0);
  if (!location || !URL.canParse(location, folder)) {
    throw missingDependency(`${publicUrl(url)} lists the chart ${name} ${version} without a usable URL`);
  }
  const address = new URL(location, folder).href;
  const sent = passCredentials || hostOf(address) === hostOf(url) ? login : {};
  return { version, archive: () => shared(['archive', address, sent], () => download(address, host, sent)) };
}

async function inRegistry(
  repository: Repository,
  name: string,
  range: string,
  { shared, host }: RunOnCluster,
): Promise<ListedChart> {
  const url = `${repository.url.replace(/\/$/, '')}/${name}`;
  const client = ociClient({ url, plainHttp: repository.insecure, login: repository.login }, host);
  // A tag cannot hold a plus, so Helm writes an underscore for it.
  const listVersions = async (): Promise<string[]> => (await client.tags()).map((tag) => tag.replace('_', '+'));
  const isExact = /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(range);
  const version = isExact ? range : highestIn(range, await listVersions());
  if (version === undefined) throw noSuchChart(repository, name, range);
  const fetch = async (): Promise<Buffer> => (await client.artifact(version.replace('+', '_'))).layer(CHART_LAYER);
  return { version, archive: () => shared(['archive', url, version, repository.login], fetch) };
}
