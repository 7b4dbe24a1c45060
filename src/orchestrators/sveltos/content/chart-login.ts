import { bytesAt } from '../../../objects/secret.js';
import { noteLeaves } from '../../../secrets/ledger.js';
import type { ChartPull } from '../../../sources/chart-pull.js';
import { encodedLogin, loginIn, loginOfUrl } from '../../../sources/registry-login.js';
import type { HelmChart } from '../model/profile-schema.js';
import type { ProfileScope } from '../model/scope.js';
import { follow } from './references.js';

/** How to get into a chart's repository. */
export async function readAccess(
  chart: HelmChart,
  url: URL,
  scope: ProfileScope,
): Promise<Pick<ChartPull, 'login' | 'authority'>> {
  const { credentials, ca, key } = chart.registryCredentialsConfig;
  const [secret = null, authority = null] = await Promise.all(
    [credentials, ca].map((reference) => reference && follow({ kind: 'Secret', ...reference }, scope)),
  );
  const login = secret ? loginIn(secret, key, url.host) : loginOfUrl(url);
  if (login) noteLeaves(scope.secrets, [login.password, encodedLogin(login)]);
  return { login, authority: bytesAt(authority, 'ca.crt')?.toString() };
}
