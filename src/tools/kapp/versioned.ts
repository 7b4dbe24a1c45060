// Versioned resources: objects that kapp never updates, but creates anew as <name>-ver-<N>.
import { goYaml } from '../../objects/go-yaml.js';
import { addTo, type Group } from '../../objects/grouping.js';
import { isObject, objectAt, own, setIn, type JsonObject } from '../../objects/json.js';
import { describeRef, refOf, withAnnotations, type KubeObject } from '../../objects/object.js';
import { parseYaml } from '../../objects/yaml-read.js';
import type { TemplateRule } from './config.js';
import { mapsAt } from './field-path.js';
import { annotationFamily, annotationOf, invalidAnnotation, isTransient, kappKey, PREFIX } from './marks.js';

const VERSION_SUFFIX = /-ver-(\d+)$/;
const USUALLY_KEPT = 5;
const HINT = 'kapp refuses it too.';

export function isVersioned(object: KubeObject): boolean {
  return annotationOf(object, 'versioned') !== undefined;
}

export function isStoredVersion(live: KubeObject): boolean {
  return isVersioned(live) && !isTransient(live) && VERSION_SUFFIX.test(live.metadata.name);
}

export function versionNumberOf({ metadata }: KubeObject): number {
  return Number(VERSION_SUFFIX.exec(metadata.name)?.[1] ?? 0);
}

function baseNameOf({ metadata }: KubeObject): string {
  return metadata.name.replace(VERSION_SUFFIX, '');
}

/** The same for all versions of one resource. */
export function lineageOf(version: KubeObject): string {
  return kappKey(version, baseNameOf(version));
}

/** The stored versions of each lineage, oldest first. */
export function lineagesIn(existing: readonly KubeObject[]): Map<string, KubeObject[]> {
  const lineages = new Map<string, Group<KubeObject>>();
  const versions = existing.filter(isStoredVersion).sort((a, b) => versionNumberOf(a) - versionNumberOf(b));
  for (const version of versions) addTo(lineages, lineageOf(version), version);
  return lineages;
}

/** How many of the stored versions stay. One that this deploy creates is not counted. */
export function versionsKept(input: KubeObject): number {
  const text = annotationOf(input, 'num-versions');
  if (text === undefined) return USUALLY_KEPT;
  if (/^\+?\d+$/.test(text) && Number(text) >= 1) return Number(text);
  throw invalidAnnotation(input, `${PREFIX}num-versions must be a whole number, 1 or more`, HINT);
}

/** `object`, with its references to the lineage of `version` pointed at that version. */
export function referringTo(version: KubeObject, object: KubeObject, rules: readonly TemplateRule[]): KubeObject {
  const applicable = rules.filter(({ matches }) => matches(version));
  if (applicable.length === 0) return object;
  const expected = { namespace: version.metadata.namespace, kind: version.kind, apiVersion: version.apiVersion };
  const pointed = (reference: JsonObject, nameKey: string): JsonObject => {
    const agrees = Object.entries(expected).every(([field, value]) => !reference[field] || reference[field] === value);
    return agrees && own(reference, nameKey) === baseNameOf(version)
      ? { ...reference, [nameKey]: version.metadata.name }
      : reference;
  };

  let result = object;
  for (const { matches, path, nameKey } of applicable.flatMap(({ references }) => references)) {
    for (const keys of matches(result) ? mapsAt(result, path) : []) {
      result = setIn(result, keys, pointed(objectAt(result, ...keys), nameKey));
    }
  }
  for (const [key, text] of annotationFamily(result, 'versioned-explicit-ref')) {
    const reference = parseYaml(text, `${describeRef(refOf(object))}, ${key}`);
    if (!isObject(reference) || !['apiVersion', 'kind', 'name'].every((field) => field in reference)) {
      throw invalidAnnotation(object, `${key} needs an apiVersion, a kind and a name`, HINT);
    }
    // kapp writes the annotation anew, even one that refers to something else.
    result = withAnnotations(result, { [key]: goYaml(pointed(reference, 'name')) });
  }
  return result;
}
