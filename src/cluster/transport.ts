import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Host } from '../host/host.js';
import { basicAuthorizationOf, loginOf } from '../host/net/tunnel.js';
import { untilAborted } from '../host/time-limit.js';
import { KplanError, messageOf } from '../objects/errors.js';
import { MASKS } from '../plan/placeholders.js';
import type { Credential, Credentials } from './credentials.js';
import { describeServer, unreachable } from './dial.js';
import { openLink, Stalled, type Link, type Message } from './link.js';
import { messageFor, type Request } from './message.js';
import { isVerdict, readReply, type Reply } from './reply.js';
import { Retries, setbackOfError, setbackOfReply } from './retries.js';
import type { Settings } from './settings.js';

/** The only way to the API server. It has no DELETE, and marks every request but a GET as a dry run. */
export interface Transport {
  /** The last reply, once trying again is of no use. Throws if there is none, or the credentials are refused. */
  send(request: Request): Promise<Reply>;
  secrets(): readonly string[];
  close(): void;
}

interface TransportOptions {
  readonly settings: Settings;
  readonly credentials: Credentials;
  readonly requestTimeoutMs: number | undefined;
  readonly host: Host;
}

const IN_FLIGHT = 64;
const DIAL_MS = 10_000;
/** A shorter credential would match ordinary words in the server's messages. */
const SHORTEST_REDACTED = 6;
/** After one of these errors, no other request can succeed. */
const LOSSES = ['cluster-unreachable', 'unauthorized'];

export function openTransport({ settings, credentials, requestTimeoutMs, host }: TransportOptions): Transport {
  const { endpoint } = settings;
  const closing = new AbortController();
  const signal = AbortSignal.any([host.signal, closing.signal]);
  setMaxListeners(0, signal);
  const limit = pLimit(IN_FLIGHT);
  const links = linkPool((certificate) =>
    openLink({
      endpoint,
      certificate,
      env: host.env,
      signal,
      timeoutMs: Math.min(requestTimeoutMs || DIAL_MS, DIAL_MS),
    }),
  );
  const secrets = (): string[] => [
    ...credentials.secrets(),
    ...[endpoint.server, endpoint.proxy].flatMap((url) => loginOf(url)?.[1] || []),
  ];
  const redact = (text: string): string =>
    secrets()
      .filter((secret) => secret.length >= SHORTEST_REDACTED)
      .reduce((rest, secret) => rest.replaceAll(secret, MASKS.same), text);

  const sendOnce = async (message: Message, credential: Credential): Promise<Reply> => {
    const authorization = credential.authorization ?? basicAuthorizationOf(endpoint.server);
    const headers = { ...message.headers, ...(authorization && { authorization }) };
    const link = await links(credential);
    try {
      return readReply(await link.send({ ...message, headers }), redact);
    } catch (error) {
      // The connection may be dead without knowing it.
      if (error instanceof Stalled) link.retire();
      throw error;
    }
  };

  const persist = async (request: Request): Promise<Reply> => {
    const message = messageFor(request, settings, requestTimeoutMs);
    const retries = new Retries(request.write !== undefined);
    const wait = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {});
    for (;;) {
      signal.throwIfAborted();
      // Other clusters may share the login, so it goes on when this one gives up.
      const credential = await untilAborted(credentials.current(), signal);
      let reply: Reply;
      try {
        reply = await sendOnce(message, credential);
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof KplanError) throw error;
        const waitMs = retries.after(setbackOfError(error));
        if (waitMs === undefined) throw unreachable(endpoint, messageOf(error), error);
        await wait(waitMs);
        continue;
      }

      if (request.write && isVerdict(reply)) return reply;
      if (reply.code === 401) {
        const mayRetry = retries.after('unauthorized') !== undefined;
        if (mayRetry && (await untilAborted(credentials.renew(credential), signal))) continue;
        throw unauthorized(settings, credential);
      }
      const setback = setbackOfReply(reply);
      const waitMs = setback && retries.after(setback, reply);
      if (waitMs === undefined) return reply;
      await wait(waitMs);
    }
  };

  let lastLoss: KplanError | undefined;
  return {
    send(request) {
      const known = lastLoss;
      return limit(async () => {
        // What queued behind a request that lost the cluster would only wait as long again, to the same end.
        if (lastLoss !== known) throw lastLoss;
        return persist(request).catch((error: unknown) => {
          if (error instanceof KplanError && LOSSES.includes(error.code)) lastLoss = error;
          throw error;
        });
      });
    },
    secrets,
    close: () => closing.abort(new KplanError('cluster-closed', 'the connection to the cluster was closed')),
  };
}

/** Keeps one link open, and opens another when it is spent or the client certificate changes. */
function linkPool(
  open: (certificate: Credential['certificate']) => Promise<Link>,
): (credential: Credential) => Promise<Link> {
  let current: { readonly cert: string | undefined; readonly opening: Promise<Link>; link?: Link } | undefined;
  return ({ certificate }) => {
    if (current && current.cert === certificate?.cert && (current.link?.usable() ?? true)) return current.opening;
    const next: typeof current = { cert: certificate?.cert, opening: open(certificate) };
    next.opening.then(
      (link) => (next.link = link),
      () => {
        if (current === next) current = undefined;
      },
    );
    current = next;
    return next.opening;
  };
}

function unauthorized({ context, endpoint }: Settings, { authorization, certificate }: Credential): KplanError {
  const whose = context === null ? '' : ` of context ${JSON.stringify(context)}`;
  const fault = authorization || certificate ? `refused the credentials${whose}` : 'asks for credentials';
  return new KplanError('unauthorized', `${describeServer(endpoint)} ${fault} (401 Unauthorized)`, {
    hint: 'They may have expired. Log in again, and check with `kubectl auth whoami`.',
  });
}
