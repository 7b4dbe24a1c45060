// What kapp does to its input before it looks at the cluster's objects: namespaces, nonces and labels.
import type { Discovery } from '../../cluster/cluster.js';
import { usageError } from '../../flags/flags.js';
import { missingKind } from '../../intent/resolve.js';
import { kindDefinedBy } from '../../merge/definitions.js';
import { objectAt, setIn, stringAt, type Place } from '../../objects/json.js';
import type { Manifest } from '../../objects/manifests.js';
import {
  groupKindOf,
  refOf,
  withAnnotations,
  withNamespace,
  type KubeObject,
  type StringMap,
} from '../../objects/object.js';
import type { Problem } from '../../plan/types.js';
import type { App } from './app.js';
import { DEFINITION } from './defaults/kinds.js';
import { mapsAt, placesOf } from './field-path.js';
import type { KappInput } from './input.js';
import { annotationOf, ASSOCIATION_LABEL, associationOf, kappKey, PREFIX } from './marks.js';
import type { KappOptions } from './options.js';

export interface KappRun {
  readonly options: KappOptions;
  readonly app: App;
  readonly discovery: Discovery;
  /** From `-n`, or the context. */
  readonly namespace: string;
  readonly now: Date;
}

export interface Prepared {
  readonly manifests: readonly Manifest[];
  /** Any of these stops kapp before it writes. */
  readonly problems: readonly Problem[];
}

export function prepare(input: KappInput, run: KappRun): Prepared {
  const definitions = input.manifests.filter(({ object }) => DEFINITION(object));
  const scopes = new Map(definitions.map(({ object }) => [kindDefinedBy(object), stringAt(object, 'spec', 'scope')]));
  const problems: Problem[] = [];
  const prepared = input.manifests.map(({ object, source }) => {
    const type = run.discovery.find(object);
    const scope = scopes.get(groupKindOf(object));
    const isNamespaced = type?.namespaced ?? scope !== 'Cluster';
    const resolved = withNamespace(object, isNamespaced ? namespaceOf(object, run) : undefined);
    if (!type && !scopes.has(groupKindOf(object))) problems.push(missingKind(refOf(resolved)));
    return { object: labelled(withNonce(resolved, run.now), input, run), source };
  });
  const manifests = [...new Map(prepared.map((manifest) => [kappKey(manifest.object), manifest])).values()];
  return { manifests, problems };
}

function namespaceOf({ metadata }: KubeObject, { options, namespace }: KappRun): string {
  const written = options.intoNamespace ?? metadata.namespace ?? namespace;
  const mapped = options.namespaceMap.size > 0 ? options.namespaceMap.get(written) : written;
  if (mapped !== undefined) return mapped;
  throw usageError(
    `--map-ns does not map the namespace ${written}`,
    `kapp needs all mapped: add --map-ns ${written}=${written}.`,
  );
}

function withNonce(object: KubeObject, now: Date): KubeObject {
  if (annotationOf(object, 'nonce') === undefined) return object;
  return withAnnotations(object, { [`${PREFIX}nonce`]: `${now.getTime()}000000` });
}

function labelled(object: KubeObject, { config }: KappInput, { app, options }: KappRun): KubeObject {
  const appLabel = { [app.label.key]: app.label.value };
  const ownership = { ...appLabel, [ASSOCIATION_LABEL]: associationOf(object), ...config.additionalLabels };
  let result = object;
  const addAt = (places: readonly Place[], labels: StringMap): void => {
    for (const keys of places) result = setIn(result, keys, { ...objectAt(result, ...keys), ...labels });
  };
  // Labels make their own maps, but only a selector that exists is narrowed.
  for (const { matches, path } of config.ownershipLabelRules) {
    if (matches(result)) addAt(placesOf(result, path), ownership);
  }
  for (const { matches, path, isDefault } of config.labelScopingRules) {
    const isInForce = !isDefault || options.defaultLabelScoping;
    if (isInForce && matches(result)) addAt(mapsAt(result, path), appLabel);
  }
  return result;
}
