// Masks the messages of helm and of the API server.
import { MASKS } from '../plan/placeholders.js';
import { seeingThroughBase64 } from './encoded.js';
import { shapedSecretsIn } from './evident.js';
import { fragmentsIn } from './fragments.js';
import { publicAmong } from './public-words.js';
import { merged, withSpansReplaced } from './span.js';
import { finderFor, type SecretFinder } from './text.js';

/** Masks the secrets and their fragments. A key gives nothing away here: in `password: is required` it is a path. */
export function maskMessages(messages: readonly string[], secrets: readonly string[], find: SecretFinder): string[] {
  const fragments = fragmentsIn(messages, secrets);
  return messages.map((message, index) => {
    const spans = merged([...find(message), ...shapedSecretsIn(message), ...(fragments[index] ?? [])]);
    return withSpansReplaced(message, spans, () => MASKS.same);
  });
}

/** For an error that ends planning. `shown` is public anyway, as the chart's path and the release's name are. */
export function maskMessage(message: string, secrets: Iterable<string>, shown: readonly string[] = []): string {
  const candidates = [...secrets];
  const harmless = publicAmong(candidates, { names: [], keys: [], fields: shown });
  const all = candidates.filter((secret) => !harmless.has(secret));
  return maskMessages([message], all, seeingThroughBase64(finderFor(all))).join('');
}
