import type { Host } from '../host/host.js';
import { KplanError } from '../objects/errors.js';
import { toBase64 } from '../objects/text.js';
import { runExecPlugin, type ClientCertificate, type Issued } from './exec-plugin.js';
import type { Identity } from './identity.js';
import { readFile } from './kubeconfig.js';

export interface Credential {
  readonly authorization: string | undefined;
  readonly certificate: ClientCertificate | undefined;
}

export interface Credentials {
  /** Requests made at the same time share one run of a plugin. */
  current(): Promise<Credential>;
  /** Says that the server refused this one. Resolves with whether there is now another to try. */
  renew(refused: Credential): Promise<boolean>;
  /** Every secret handed out so far. */
  secrets(): readonly string[];
}

/** The kubelet rotates a projected token well before it expires; client-go reads the file every minute. */
const TOKEN_FILE_LIFE_MS = 60_000;
/** A credential that arrives expired, by a wrong clock perhaps, must not start its plugin for every request. */
const SHORTEST_LIFE_MS = 1000;
/** Once a plugin has given the refused credential again, the requests still under way do not each ask anew. */
const FUTILE_MS = 10_000;

export function credentialsFor(identity: Identity, host: Host): Credentials {
  const { basic } = identity;
  const basicToken = basic && toBase64(`${basic.username}:${basic.password}`);
  const secrets = new Set([identity.token, identity.certificate?.key, basic?.password, basicToken]);
  let held: { readonly credential: Credential; readonly expires: number } | undefined;
  let pending: Promise<Credential> | undefined;
  let futileUntil = 0;

  const obtain = async (): Promise<Credential> => {
    const { token, certificate, expires = Infinity } = await issue(identity, host);
    secrets.add(token).add(certificate?.key);
    if (token && /[^\x20-\x7e]/.test(token)) {
      const message = 'the token holds a line break or another character that HTTP forbids';
      throw new KplanError('credentials-failed', message, { hint: 'Check how it was pasted or decoded.' });
    }
    const authorization = token ? `Bearer ${token}` : basicToken && `Basic ${basicToken}`;
    held = { credential: { authorization, certificate }, expires: Math.max(expires, Date.now() + SHORTEST_LIFE_MS) };
    // A failure stays in `pending`, so that a failed login is not tried again by each request.
    pending = undefined;
    return held.credential;
  };
  const current = (): Promise<Credential> => {
    if (!pending && held && Date.now() < held.expires) return Promise.resolve(held.credential);
    pending ??= obtain();
    return pending;
  };

  return {
    current,
    async renew(refused) {
      if (held?.credential === refused && Date.now() >= futileUntil) held = undefined;
      const next = await current();
      const isNew =
        next.authorization !== refused.authorization || next.certificate?.cert !== refused.certificate?.cert;
      if (identity.exec && !isNew && next !== refused) futileUntil = Date.now() + FUTILE_MS;
      return isNew;
    },
    secrets: () => [...secrets].filter((secret): secret is string => !!secret),
  };
}

async function issue({ exec, token, tokenFile, certificate }: Identity, host: Host): Promise<Issued> {
  if (exec) return runExecPlugin(exec, host);
  if (!tokenFile) return { token, certificate };
  return { token: readFile(tokenFile).trim() || token, certificate, expires: Date.now() + TOKEN_FILE_LIFE_MS };
}
