// An app: the label that marks its objects, and the ConfigMap in which kapp records that.
import type { Cluster } from '../../cluster/cluster.js';
import { unlessForbidden } from '../../cluster/forbidden.js';
import { CONFIG_MAPS } from '../../cluster/well-known.js';
import { usageError } from '../../flags/flags.js';
import { KplanError } from '../../objects/errors.js';
import { isList, listAt, own, stringAt, type Json } from '../../objects/json.js';
import { parseJson } from '../../objects/json-text.js';
import type { GroupKind, KubeObject } from '../../objects/object.js';
import { APP_LABEL, PREFIX } from './marks.js';
import type { KappOptions } from './options.js';

export const IS_APP_LABEL = `${PREFIX}is-app`;
/** Stands for a new app's label, which is the time of its creation in nanoseconds. */
export const UNKNOWN_LABEL = 'unknown';
const SUFFIX = '.apps.k14s.io';

export interface App {
  readonly name: string;
  /** Where its record is. */
  readonly namespace: string;
  readonly label: { readonly key: string; readonly value: string };
  /** Null for a new app, and for one that is named by a label. */
  readonly record: KubeObject | null;
  readonly isNew: boolean;
  /** The kinds and namespaces of its last deploy. Kinds are undefined where kapp kept no list. */
  readonly kinds: readonly GroupKind[] | undefined;
  readonly namespaces: readonly string[];
}

export async function findApp(options: KappOptions, cluster: Cluster): Promise<App> {
  const namespace = options.appNamespace ?? cluster.namespace;
  const name = options.app.endsWith(SUFFIX) ? options.app.slice(0, -SUFFIX.length) : options.app;
  const unrecorded = { name, namespace, record: null, kinds: undefined, namespaces: [] };
  if (name.startsWith('label:')) {
    const [, key, value] = /^label:\s*([\w./-]+)\s*==?\s*([\w.-]*)\s*$/.exec(name) ?? [];
    if (key && value !== undefined) return { ...unrecorded, label: { key, value }, isNew: false };
    throw usageError(
      `kplan cannot preview the app ${JSON.stringify(name)}`,
      'Name it by one label: -a label:KEY=VALUE.',
    );
  }
  // kapp finds a record under either spelling, whatever KAPP_FQ_CONFIGMAP_NAMES says.
  const names = [name, options.previousApp].flatMap((base) => (base ? [base + SUFFIX, base] : []));
  const found = await Promise.all(names.map((candidate) => cluster.get(CONFIG_MAPS, { namespace, name: candidate })));
  const record = found.find((candidate) => candidate !== null);
  if (!record) return { ...unrecorded, label: { key: APP_LABEL, value: UNKNOWN_LABEL }, isNew: true };

  const spec = specOf(record);
  const key = stringAt(spec, 'labelKey');
  const value = stringAt(spec, 'labelValue');
  const kinds = own(spec, 'usedGKs');
  if (!key || !value) {
    const message = `ConfigMap ${namespace}/${record.metadata.name} is not the record of a kapp app`;
    const hint = 'kapp keeps an app in a ConfigMap of the same name; give the app another name.';
    throw new KplanError('not-a-kapp-app', message, { hint });
  }
  return {
    name,
    namespace,
    label: { key, value },
    record,
    isNew: false,
    kinds: isList(kinds)
      ? kinds.map((used) => ({ group: stringAt(used, 'Group') ?? '', kind: stringAt(used, 'Kind') ?? '' }))
      : undefined,
    namespaces: listAt(spec, 'lastChange', 'namespaces').flatMap((used) => (used === '(cluster)' ? [] : String(used))),
  };
}

/** The record of a new app, as far as a plan needs it. */
export function newRecordOf({ name, namespace }: App): KubeObject {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace, labels: { [IS_APP_LABEL]: '' } } };
}

function specOf(record: KubeObject): Json {
  try {
    return parseJson(stringAt(record, 'data', 'spec') ?? 'null');
  } catch {
    return null;
  }
}

/** The names of the apps beside this one, by the values of their labels. Only for messages. */
export async function neighboursOf(
  { namespace }: App,
  cluster: Cluster,
): Promise<ReadonlyMap<string | undefined, string>> {
  const records = (await unlessForbidden(cluster.list(CONFIG_MAPS, { namespace, labelSelector: IS_APP_LABEL }))) ?? [];
  return new Map(records.map((record) => [stringAt(specOf(record), 'labelValue'), record.metadata.name]));
}
