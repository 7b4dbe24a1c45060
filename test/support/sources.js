// Plans in `source` mode, straight from the source code: no cluster, no process.
import { planTarget } from '../../src/planner/target.js';
import { sourceIntent } from '../../src/intent/from-manifests.js';

/** `intent` is added to what the two lists of objects give. */
export function planSources(before, after, { intent, ...options } = {}) {
  const [old, next] = [before, after].map((objects) => objects.map((object) => ({ object, source: 'test' })));
  return planTarget(
    { name: { cluster: null }, intent: { ...sourceIntent(old, next), ...intent }, cluster: null },
    { mode: 'source', ...options },
  );
}

/** A secret as it is, escaped for JSON or a URL, in hex, and in base64 at each of the three alignments. */
export function spellingsOf(secret) {
  const inBase64 = [0, 1, 2].map((offset) => Buffer.from(secret).subarray(offset).toString('base64').slice(0, -4));
  return [
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret),
    Buffer.from(secret).toString('hex'),
    ...inBase64,
  ];
}
