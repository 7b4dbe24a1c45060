// Downloads a chart from a repository or a registry, with the real helm.
import fs from 'node:fs';
import path from 'node:path';
import { switchedOn } from '../flags/flags.js';
import { runHelm, type HelmForm, type HelmRun } from '../host/helm.js';
import type { Environment, Host } from '../host/host.js';
import { publicUrl } from '../host/net/download.js';
import type { Finished } from '../host/programs.js';
import { withTempFolder, writePrivate } from '../host/temporary.js';
import { KplanError } from '../objects/errors.js';
import type { Downloads } from './download-cache.js';
import { encodedLogin, type RegistryLogin } from './registry-login.js';

export interface ChartPull {
  /** An https://, http:// or oci:// URL, without a login. */
  readonly repository: string;
  readonly name: string;
  readonly version: string;
  /** Without one, the user's own `helm registry login` holds. */
  readonly login?: RegistryLogin;
  /** PEM */
  readonly authority?: string;
  readonly insecure: boolean;
  readonly plainHttp: boolean;
  readonly passCredentials: boolean;
  /** What to check if the chart cannot be had, in the words of whatever named it. */
  readonly hint: string;
}

/** What the repository is called in helm's private list of them. */
const REPOSITORY_NAME = 'source';

/** The chart's archive. It is downloaded once for all who ask for the same. */
export function pullChart(pull: ChartPull, downloads: Downloads, signal: AbortSignal): Promise<Buffer> {
  return downloads({ what: describe(pull), identity: pull, fetch: (host) => download(pull, host) }, signal);
}

function describe({ name, version, repository }: ChartPull): string {
  return `chart ${name} ${version} from ${publicUrl(repository)}`;
}

function isOci({ repository }: ChartPull): boolean {
  return repository.startsWith('oci://');
}

function download(pull: ChartPull, host: Host): Promise<Buffer> {
  return withTempFolder(host, async (folder) => {
    const settings = path.join(folder, '.helm');
    const caFile = pull.authority && writePrivate(path.join(settings, 'ca.crt'), pull.authority);
    const env = writeSettings(pull, caFile, settings);
    const run = async (form: HelmForm, rest: Pick<HelmRun, 'flags' | 'positionals'> = {}): Promise<void> =>
      checkSuccess(await runHelm({ form, ...rest, env }, { ...host, cwd: folder }), pull);
    if (!isOci(pull)) await run('repo-update');
    await run('pull', {
      flags: [
        { name: 'version', value: pull.version },
        ...(caFile ? [{ name: 'ca-file', value: caFile }] : []),
        ...(pull.insecure ? [switchedOn('insecure-skip-tls-verify')] : []),
        ...(isOci(pull) && pull.plainHttp ? [switchedOn('plain-http')] : []),
      ],
      positionals: [`${isOci(pull) ? pull.repository : REPOSITORY_NAME}/${pull.name}`],
    });
    const archive = fs.readdirSync(folder).find((name) => name !== path.basename(settings));
    return fs.readFileSync(path.join(folder, archive ?? ''));
  });
}

/** The login goes into private files, as any user of a machine can read a program's arguments. */
function writeSettings(pull: ChartPull, caFile: string | undefined, folder: string): Environment {
  const { repository, login } = pull;
  const write = (name: string, content: unknown): string =>
    writePrivate(path.join(folder, name), JSON.stringify(content));
  const listed = {
    name: REPOSITORY_NAME,
    url: repository,
    ...login,
    caFile,
    insecure_skip_tls_verify: pull.insecure,
    pass_credentials_all: pull.passCredentials,
  };
  const auths = login && { [new URL(repository).host]: { auth: encodedLogin(login) } };
  return {
    HELM_REPOSITORY_CONFIG: write('repositories.yaml', { repositories: isOci(pull) ? [] : [listed] }),
    HELM_REPOSITORY_CACHE: path.join(folder, 'cache'),
    HELM_CONTENT_CACHE: path.join(folder, 'content'),
    ...(auths && { HELM_REGISTRY_CONFIG: write('registry.json', { auths }) }),
  };
}

function checkSuccess({ status, stdout, stderr }: Finished, pull: ChartPull): void {
  // `helm repo update` may exit with 0 on a repository that it could not reach.
  const unreachable = /Unable to get an update.*\n\s*(.*)/.exec(stdout)?.[1];
  if (status === 0 && !unreachable) return;
  const cause = unreachable ?? stderr.replace(/^[^]*?Error: |\. \(try 'helm repo update'\)/g, '').trim();
  throw new KplanError('chart-unavailable', `cannot download ${describe(pull)}: ${cause}`, { hint: pull.hint });
}
