import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { whileLeading } from '../../../src/controller/lease.js';

test('a leader that cannot renew its Lease stops leading, and leads again once it can', async () => {
  let [lease, reachable] = [null, true];
  const api = {
    async send({ method, body }) {
      if (!reachable) throw new Error('no answer');
      return method === 'GET' ? lease : (lease = body);
    },
  };
  const [stop, events] = [new AbortController(), []];
  const lead = async (term) => {
    events.push('leads');
    await once(term, 'abort');
    events.push('stops');
  };
  const election = { api, namespace: 'n', name: 'l', identity: 'me', durationMs: 600, log() {}, onRound() {} };
  const running = whileLeading(election, stop.signal, lead);
  const until = (event) => vi.waitFor(() => expect(events.at(-1)).toBe(event), { timeout: 30_000 });
  await until('leads');
  reachable = false;
  await until('stops');
  reachable = true;
  await until('leads');
  lease = { spec: { holderIdentity: 'another', leaseDurationSeconds: 3600 } };
  await until('stops');
  stop.abort();
  await running;
  expect(lease.spec.holderIdentity).toBe('another');
});
