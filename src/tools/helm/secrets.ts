// Secrets that can reach a release's objects, or helm's error text, without being in any of its Secrets.
import type { Session } from '../../intent/tool.js';
import { KplanError } from '../../objects/errors.js';
import { isSecret } from '../../objects/secret.js';
import { travellingSecretsOf } from '../../secrets/contents.js';
import { isTellingSecret, leavesOf } from '../../secrets/leaves.js';
import { maskMessage } from '../../secrets/messages.js';
import { storageType } from './history.js';
import type { ManifestReader } from './manifest.js';
import type { ReleaseRecord } from './record.js';
import { chartTraits } from './render/chart-traits.js';
import type { HelmFailure } from './render/render.js';
import type { Rendering } from './render/rendering.js';

/** What `lookup` may have read. Helm's own records are large, and hold nothing that a chart would copy. */
export async function secretsIn(namespaces: readonly string[], { cluster, optional }: Session): Promise<string[]> {
  const query = { fieldSelector: 'type!=helm.sh/release.v1' };
  const lists = [...new Set(namespaces)].map((namespace) =>
    optional.ifAllowed(cluster.list(storageType({}), { ...query, namespace }), {
      what: 'the Secrets that the chart may look up, so a value that it copies from one may be unmasked',
      gates: [],
    }),
  );
  return (await Promise.all(lists)).flatMap((secrets) => secrets?.flatMap(travellingSecretsOf) ?? []);
}

/** The secrets behind some revisions: in their charts' defaults, in their hooks, and within reach of `lookup`. */
export async function secretsBehind(revisions: readonly RevisionContents[], session: Session): Promise<string[]> {
  if (session.showSecrets) return [];
  const defaults = revisions.flatMap(({ record }) => leavesOf(record.chart.defaults)).filter(isTellingSecret);
  const inHooks = revisions.flatMap(({ hooks }) => hooks.map(({ object }) => object)).filter(isSecret);
  const lookedIn = revisions
    .filter(({ traits }) => traits.looksUp)
    .flatMap(({ record, traits }) => {
      // Values can name the namespace of a lookup.
      const named = leavesOf(record.values).filter(
        ({ keys, text }) => /namespace$/i.test(String(keys.at(-1))) && /^[a-z\d-]+$/.test(text),
      );
      return [session.cluster.namespace, ...traits.secretNamespaces, ...named.map(({ text }) => text)];
    });
  return [
    ...defaults.map(({ text }) => text),
    ...inHooks.flatMap(travellingSecretsOf),
    ...(await secretsIn(lookedIn, session)),
  ];
}

export type RevisionContents = Pick<Rendering, 'record' | 'hooks' | 'traits'>;

export function storedRevision(record: ReleaseRecord, read: ManifestReader): RevisionContents {
  return { record, hooks: read(record.hooks, `the hooks of ${record.name}`), traits: chartTraits(record) };
}

/** Helm's error, without its warnings and advice, and with every possible secret masked. `names` are public. */
export function helmError(failure: HelmFailure, secrets: readonly string[], names: readonly string[]): KplanError {
  const text = failure.message.slice(Math.max(0, failure.message.search(/^Error: /m)));
  const message = text.replace(/^Error: ((INSTALLATION|UPGRADE) FAILED: )?/, '').replace(/\s*Use --debug flag.*/s, '');
  const templates = message.match(/[\w./-]*\/templates\/[\w./-]+/g) ?? [];
  return new KplanError('helm-failed', `helm: ${maskMessage(message, secrets, [...names, ...templates])}`);
}
