import fs from 'node:fs';
import path from 'node:path';
import type { Host } from '../../../host/host.js';
import { publicUrl } from '../../../host/net/download.js';
import { runProgram } from '../../../host/programs.js';
import { withTempFolder, writePrivate } from '../../../host/temporary.js';
import { KplanError } from '../../../objects/errors.js';
import { toBase64 } from '../../../objects/text.js';
import { folderIn, readArchive, writeFiles } from '../../../sources/archive.js';
import type { HelmChart } from '../model/profile-schema.js';
import type { Scope } from '../model/scope.js';
import { readAccess, type Access } from './chart-login.js';
import { FLUX_KINDS, openFluxSource } from './sources.js';

interface Pull extends Access {
  /** Without a login. */
  readonly repository: string;
  readonly name: string;
  readonly version: string;
  readonly insecure: boolean;
  readonly plainHttp: boolean;
  readonly passCredentials: boolean;
}

/** Puts the chart into `folder`, and gives the path for helm. Never a path that the profile chose. */
export async function fetchChart(chart: HelmChart, folder: string, scope: Scope): Promise<string> {
  const [, scheme = '', namespace = '', name = '', inside = ''] =
    /^(\w+):\/\/([^/]*)\/([^/]*)\/?(.*)/.exec(chart.repositoryURL) ?? [];
  const kind = FLUX_KINDS.find((known) => known.toLowerCase() === scheme.toLowerCase());
  const source = kind && (await openFluxSource({ kind, namespace, name }, scope));
  if (source) {
    const files = await readArchive(source.bytes, source.label);
    writeFiles(files, path.join(folder, 'source'));
    return path.join(folder, 'source', folderIn(files, inside, source.label));
  }
  const pull = await pullFor(chart, scope);
  const download = { what: describe(pull), identity: pull, fetch: (host: Host) => pullChart(pull, host) };
  return writePrivate(path.join(folder, 'chart.tgz'), await scope.downloads(download, scope.host.signal));
}

async function pullFor(chart: HelmChart, scope: Scope): Promise<Pull> {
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
  };
}

function describe({ name, version, repository }: Pull): string {
  return `chart ${name} ${version} from ${publicUrl(repository)}`;
}

/** The login goes into private files, as any user of a machine can read a program's arguments. */
function pullChart(pull: Pull, host: Host): Promise<Buffer> {
  return withTempFolder(host, async (folder) => {
    const write = (name: string, content: unknown): string =>
      writePrivate(path.join(folder, name), JSON.stringify(content));
    const { repository, login } = pull;
    const oci = repository.startsWith('oci://');
    const caFile = pull.authority && writePrivate(path.join(folder, 'ca.crt'), pull.authority);
    const entry = { name: 'source', url: repository, ...login, caFile };
    const tls = { insecure_skip_tls_verify: pull.insecure, pass_credentials_all: pull.passCredentials };
    const auths = login && { [new URL(repository).host]: { auth: toBase64(`${login.username}:${login.password}`) } };
    const env = {
      HELM_REPOSITORY_CONFIG: write('repositories.yaml', { repositories: oci ? [] : [{ ...entry, ...tls }] }),
      HELM_REPOSITORY_CACHE: path.join(folder, 'cache'),
      HELM_CONTENT_CACHE: path.join(folder, 'content'),
      HELM_DEBUG: undefined,
      // Without a login of the profile's, the user's own `helm registry login` holds.
      ...(auths && { HELM_REGISTRY_CONFIG: write('registry.json', { auths }) }),
    };
    const helm = async (...args: string[]): Promise<void> => {
      const ifMissing = 'Put Helm 3 or 4 on the PATH, or set HELM_BIN.';
      const program = { command: host.env.HELM_BIN || 'helm', args, env, ifMissing };
      const { status, stdout, stderr } = await runProgram(program, { ...host, cwd: folder });
      const unreachable = /Unable to get an update.*\n\s*(.*)/.exec(stdout)?.[1];
      if (status === 0 && !unreachable) return;
      const cause = unreachable ?? stderr.replace(/^[^]*?Error: |\. \(try 'helm repo update'\)/g, '').trim();
      throw new KplanError('chart-unavailable', `cannot download ${describe(pull)}: ${cause}`, {
        hint: 'Check repositoryURL, chartName, chartVersion and registryCredentialsConfig.',
      });
    };
    if (!oci) await helm('repo', 'update');
    await helm(
      'pull',
      `${oci ? repository : 'source'}/${pull.name}`,
      `--version=${pull.version}`,
      ...(caFile ? [`--ca-file=${caFile}`] : []),
      ...(pull.insecure ? ['--insecure-skip-tls-verify'] : []),
      ...(oci && pull.plainHttp ? ['--plain-http'] : []),
    );
    const known = ['repositories.yaml', 'registry.json', 'ca.crt', 'cache', 'content'];
    return fs.readFileSync(path.join(folder, fs.readdirSync(folder).find((name) => !known.includes(name)) ?? ''));
  });
}
