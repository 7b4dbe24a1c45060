// Secrets that can reach a release's objects, or helm's error text, without being in any of its Secrets.
import { SECRETS } from '../../cluster/well-known.js';
import type { Session } from '../../intent/tool.js';
import { KplanError } from '../../objects/errors.js';
import type { Manifest } from '../../objects/manifests.js';
import { isSecret } from '../../objects/secret.js';
import { fromBase64 } from '../../objects/text.js';
import { travellingSecretsOf } from '../../secrets/contents.js';
import { isTellingSecret, leavesOf } from '../../secrets/leaves.js';
import { maskMessage } from '../../secrets/messages.js';
import type { ManifestReader } from './manifest.js';
import { RECORD_TYPE, storedHooks, type ReleaseRecord } from './record.js';
import type { HelmFailure } from './render/output.js';

interface RevisionContents {
  readonly record: ReleaseRecord;
  readonly hooks: readonly Manifest[];
}

export function storedRevision(record: ReleaseRecord, read: ManifestReader): RevisionContents {
  return { record, hooks: storedHooks(record, read) };
}

/** The secrets in a revision's chart defaults, and in its hooks. */
export function secretsInside({ record, hooks }: RevisionContents): string[] {
  const defaults = leavesOf(record.chart.defaults).filter(isTellingSecret);
  const inHooks = hooks.map(({ object }) => object).filter(isSecret);
  return [...defaults.map(({ text }) => text), ...inHooks.flatMap(travellingSecretsOf)];
}

/** Those inside stored revisions, and those that were within reach of their `lookup`. */
export async function secretsBehind(revisions: readonly RevisionContents[], session: Session): Promise<string[]> {
  const { cluster, optional, showSecrets } = session;
  if (showSecrets) return [];
  const namespaces = new Set(revisions.flatMap(({ record }) => namespacesLookedIn(record, cluster.namespace)));
  // Helm's own records are large, and hold nothing that a chart would copy.
  const query = { fieldSelector: `type!=${RECORD_TYPE}` };
  const lists = [...namespaces].map((namespace) =>
    optional.ifAllowed(cluster.list(SECRETS, { ...query, namespace }), {
      what: 'the Secrets that the chart may look up, so a value that it copies from one may be unmasked',
      gates: [],
    }),
  );
  const reachable = (await Promise.all(lists)).flatMap((secrets) => secrets ?? []);
  return [...revisions.flatMap(secretsInside), ...reachable.flatMap(travellingSecretsOf)];
}

/** Nothing says what an earlier render read, so these are the namespaces that its chart and its values name. */
function namespacesLookedIn({ chart, values, manifest }: ReleaseRecord, own: string): string[] {
  const given = leavesOf(values);
  // Values and files can be templates too, through `tpl`.
  const files = [...chart.templates, ...chart.files.filter(({ name }) => !name.startsWith('crds/'))];
  const texts = [
    ...files.map(({ data }) => fromBase64(data)),
    ...[...given, ...leavesOf(chart.defaults)].map(({ text }) => text),
  ];
  const lookups = texts.filter((text) => text.includes('{{')).flatMap((text) => [...text.matchAll(LOOKUP)]);
  // A record holds nothing of subcharts.
  const hasSubcharts = chart.hasDependencies || /^# Source: [^/\n]+\/charts\//m.test(manifest);
  if (lookups.length === 0 && !hasSubcharts) return [];
  const inValues = given.filter(
    ({ keys, text }) => /namespace$/i.test(String(keys.at(-1))) && /^[a-z\d-]+$/.test(text),
  );
  return [own, ...lookups.flatMap(([, namespace]) => namespace ?? []), ...inValues.map(({ text }) => text)];
}

/** With the namespace, where it is of a Secret and written out. */
const LOOKUP = /\blookup\s+(?:"v1"\s+"Secret"\s+"([a-z\d-]+)"|["`($.])/g;

/** Helm's error, without its warnings and advice, and with every possible secret masked. `names` are public. */
export function helmError(failure: HelmFailure, secrets: readonly string[], names: readonly string[]): KplanError {
  const text = failure.message.slice(Math.max(0, failure.message.search(/^Error: /m)));
  const message = text.replace(/^Error: ((INSTALLATION|UPGRADE) FAILED: )?/, '').replace(/\s*Use --debug flag.*/s, '');
  const templates = message.match(/[\w./-]*\/templates\/[\w./-]+/g) ?? [];
  return new KplanError('helm-failed', `helm: ${maskMessage(message, secrets, [...names, ...templates])}`);
}
