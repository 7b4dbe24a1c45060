// What `kustomize edit` makes of a kustomization, for the overrides in an Application. Pure.
import { buildFailure } from '../../../gitops/failure.js';
import { isEmpty, listAt, objectAt, own, stringAt, type Json, type JsonObject } from '../../../objects/json.js';
import type { StringMap } from '../../../objects/object.js';
import { compareText } from '../../../objects/text.js';
import type { KustomizeSpec } from '../model/specs.js';

type Expand = (text: string) => string;

export function edited(written: JsonObject, spec: KustomizeSpec, expand: Expand): JsonObject {
  const { namePrefix, nameSuffix, namespace } = spec;
  const images = spec.images.map((image) => imageEdit(expand(image), listAt(written, 'images')));
  const replicas = spec.replicas.map(({ name, count }) => ({ name, count: Number(count) }));
  const annotations = spec.commonAnnotationsEnvsubst
    ? mapValues(spec.commonAnnotations, expand)
    : spec.commonAnnotations;
  const edits: JsonObject = {
    namePrefix,
    nameSuffix,
    namespace,
    images: withByName(listAt(written, 'images'), images),
    replicas: withByName(listAt(written, 'replicas'), replicas),
    ...labelEdits(written, spec, mapValues(spec.commonLabels, expand)),
    commonAnnotations: withAdded(objectAt(written, 'commonAnnotations'), annotations, spec.forceCommonAnnotations),
    patches: [...listAt(written, 'patches'), ...spec.patches],
    components: [...new Set([...listAt(written, 'components'), ...spec.components])],
  };
  return {
    ...written,
    ...Object.fromEntries(Object.entries(edits).filter(([, value]) => value !== '' && !isEmpty(value))),
  };
}

function mapValues(map: StringMap, change: Expand): StringMap {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value)]));
}

function nameOf(entry: Json): string {
  return stringAt(entry, 'name') ?? '';
}

/** An entry takes the place of the one with its name. */
function withByName(existing: readonly Json[], added: readonly Json[]): readonly Json[] {
  if (added.length === 0) return existing;
  const byName = new Map([...existing, ...added].map((entry) => [nameOf(entry), entry]));
  return [...byName.values()].sort((a, b) => compareText(nameOf(a), nameOf(b)));
}

/** From `[OLD=]NAME[:TAG][@DIGEST]`, where a `*` keeps what the kustomization has. */
function imageEdit(text: string, existing: readonly Json[]): JsonObject {
  const [, old, given = '', newTag, digest] = /^(?:([^=]*)=)?(.*?)(?::([\w.*-]*))?(?:@(.*))?$/s.exec(text) ?? [];
  const name = old ?? given;
  const before = existing.find((entry) => nameOf(entry) === name);
  const parts = Object.entries({ newName: old === undefined ? undefined : given, newTag, digest });
  const kept = parts.map(([field, value]) => [field, value === '*' ? own(before, field) : value]);
  return { name, ...Object.fromEntries(kept.filter(([, value]) => value)) };
}

function labelEdits(written: JsonObject, spec: KustomizeSpec, labels: StringMap): JsonObject {
  if (!spec.labelWithoutSelector) {
    return { commonLabels: withAdded(objectAt(written, 'commonLabels'), labels, spec.forceCommonLabels) };
  }
  const entry = { pairs: labels, includeTemplates: spec.labelIncludeTemplates };
  return isEmpty(labels) ? {} : { labels: [...listAt(written, 'labels'), entry] };
}

function withAdded(existing: JsonObject, added: StringMap, isForced: boolean): JsonObject {
  const clash = Object.keys(added).find((key) => Object.hasOwn(existing, key));
  if (clash === undefined || isForced) return { ...existing, ...added };
  throw buildFailure(`the kustomization sets ${clash} already`, 'Set forceCommonLabels or forceCommonAnnotations.');
}
