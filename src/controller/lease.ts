import { setMaxListeners } from 'node:events';
import { withTimeLimit } from '../host/time-limit.js';
import { hasCode, messageOf } from '../objects/errors.js';
import { equal, objectAt, stringAt, type JsonObject } from '../objects/json.js';
import type { Api, Call } from './api.js';
import type { Log } from './log.js';
import { pause } from './pause.js';

interface Election {
  readonly api: Api;
  readonly namespace: string;
  readonly name: string;
  /** Unlike that of any other process. */
  readonly identity: string;
  readonly durationMs: number;
  readonly log: Log;
  /** Told after each round whether the Lease could be read and, where needed, written. */
  readonly onRound: (succeeded: boolean) => void;
}

type Claim = (signal: AbortSignal) => Promise<'held' | 'taken' | 'unknown'>;

interface Term {
  readonly signal: AbortSignal;
  readonly end: () => void;
  /** When the claim that won it was sent. */
  readonly askedAt: number;
}

/** Several renewals in a row may fail before the term ends. */
const ROUNDS_PER_LEASE = 7;
const LEASES = { apiVersion: 'coordination.k8s.io/v1', resource: 'leases' };
/** A signal ends the process half a second after it comes. */
const RELEASE_MS = 400;

/** Runs `lead` for as long as this process holds the Lease, again each time that it wins it, until `signal` aborts. */
export async function whileLeading(
  election: Election,
  signal: AbortSignal,
  lead: (term: AbortSignal) => Promise<void>,
): Promise<void> {
  const { durationMs, log, name } = election;
  const claim = claimer(election);
  while (!signal.aborted) {
    const askedAt = performance.now();
    if ((await claim(signal)) !== 'held') {
      await pause(durationMs / ROUNDS_PER_LEASE, signal);
      continue;
    }
    log('info', 'became the leader', { lease: name });
    const lost = new AbortController();
    const term = AbortSignal.any([signal, lost.signal]);
    setMaxListeners(0, term);
    const end = (): void => lost.abort(new Error('lost the Lease'));
    const work = lead(term);
    work.catch(end);
    await keepRenewing(claim, { signal: term, end, askedAt }, durationMs);
    await work;
    if (signal.aborted) await release(election);
    else log('warn', 'lost the Lease', { lease: name });
  }
}

/** Resolves once the term has ended, for whatever reason. */
async function keepRenewing(claim: Claim, { signal, end, askedAt }: Term, durationMs: number): Promise<void> {
  // The term ends a third of a lease before another may begin, counted from when the renewal was sent.
  const deadlineFrom = (sentAt: number): NodeJS.Timeout =>
    setTimeout(end, sentAt + (durationMs * 2) / 3 - performance.now());
  let timer = deadlineFrom(askedAt);
  while (!signal.aborted) {
    await pause(durationMs / ROUNDS_PER_LEASE, signal);
    const sentAt = performance.now();
    const outcome = signal.aborted ? 'unknown' : await claim(signal);
    if (outcome === 'taken') end();
    if (outcome !== 'held') continue;
    clearTimeout(timer);
    timer = deadlineFrom(sentAt);
  }
  clearTimeout(timer);
}

/** Takes or renews the Lease. Expiry goes by how long it has been seen unchanged, so clocks need not agree. */
function claimer(election: Election): Claim {
  const { api, namespace, name, identity, durationMs, log, onRound } = election;
  let seen: { readonly spec: JsonObject; readonly at: number } | undefined;

  const attempt = async (signal: AbortSignal): Promise<'held' | 'taken'> => {
    const lease = await api.send({ method: 'GET', type: LEASES, namespace, name }, signal);
    const held = objectAt(lease, 'spec');
    if (!seen || !equal(seen.spec, held)) seen = { spec: held, at: performance.now() };
    const isOurs = held.holderIdentity === identity;
    const hasExpired = performance.now() - seen.at > Number(held.leaseDurationSeconds ?? 0) * 1000;
    if (held.holderIdentity && !isOurs && !hasExpired) return 'taken';

    // A Lease's times have six decimals.
    const now = new Date().toISOString().replace('Z', '000Z');
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(durationMs / 1000),
      acquireTime: isOurs ? held.acquireTime : now,
      renewTime: now,
      leaseTransitions: Number(held.leaseTransitions ?? -1) + (isOurs ? 0 : 1),
    };
    // The resourceVersion in `lease` makes the server pick one winner.
    const call: Call = lease
      ? { method: 'PUT', type: LEASES, namespace, name, body: { ...lease, spec } }
      : { method: 'POST', type: LEASES, namespace, body: { metadata: { name }, spec } };
    await api.send(call, signal);
    return 'held';
  };

  return async (signal) => {
    try {
      const limit = { ms: durationMs / 2, error: new Error('no answer') };
      const outcome = await withTimeLimit({ signal }, limit, (timed) => attempt(timed.signal));
      onRound(true);
      return outcome;
    } catch (error) {
      const lostRace = hasCode(error, 'write-conflict');
      if (!signal.aborted && !lostRace) {
        log('error', 'cannot read or renew the Lease', { lease: name, error: messageOf(error) });
      }
      onRound(lostRace);
      return 'unknown';
    }
  };
}

/** Lets the next leader start at once. If this fails, the Lease runs out by itself. */
async function release({ api, namespace, name, identity, log }: Election): Promise<void> {
  const address = { type: LEASES, namespace, name };
  const signal = AbortSignal.timeout(RELEASE_MS);
  try {
    const lease = await api.send({ method: 'GET', ...address }, signal);
    if (!lease || stringAt(lease, 'spec', 'holderIdentity') !== identity) return;
    await api.send(
      { method: 'PUT', ...address, body: { ...lease, spec: { ...objectAt(lease, 'spec'), holderIdentity: '' } } },
      signal,
    );
  } catch (error) {
    log('warn', 'cannot release the Lease', { lease: name, error: messageOf(error) });
  }
}
