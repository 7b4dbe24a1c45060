import { splitDocuments } from './documents.js';
import { KplanError } from './errors.js';
import { describeType, entriesOf, isList, isObject, omit, stringAt, type Json, type JsonObject } from './json.js';
import { stringifyJson } from './json-text.js';
import type { KubeObject } from './object.js';

export interface Manifest {
  readonly object: KubeObject;
  /** The file or chart template that it came from. */
  readonly source: string;
  /** The file, where `source` names a template that a comment in it gives. */
  readonly file?: string;
  /** The List document that it is an item of. */
  readonly list?: JsonObject;
}

/** The objects in a YAML or JSON stream, with `List` documents flattened and empty ones skipped. */
export function parseManifests(text: string, source: string): Manifest[] {
  return splitDocuments(text, source).flatMap(({ template, ...document }) => {
    const manifests = manifestsIn(document, template ?? source);
    return template ? manifests.map((manifest) => ({ ...manifest, file: source })) : manifests;
  });
}

export function manifestsIn(
  { value, where }: { readonly value: Json; readonly where: string },
  source: string,
): Manifest[] {
  const list = isObject(value) && isList(value.items) ? value : undefined;
  return objectsIn(value, where).map((object) => ({ object, source, ...(list && { list }) }));
}

/** The objects that one document stands for. `where` names it in errors. */
export function objectsIn(value: Json, where: string): KubeObject[] {
  if (!isObject(value)) {
    throw invalid(where, `expected a Kubernetes object, found ${describeType(value)}`);
  }
  const apiVersion = stringAt(value, 'apiVersion');
  const kind = stringAt(value, 'kind');
  if (!apiVersion || !kind) {
    throw invalid(where, [!apiVersion && 'apiVersion not set', !kind && 'kind not set'].filter(Boolean).join(', '));
  }
  if (isList(value.items) || (kind.endsWith('List') && value.items === null)) {
    // The items of a typed list, such as a ConfigMapList, may leave their type out.
    const type = { apiVersion, kind: kind.replace(/List$/, '') };
    return (value.items ?? []).flatMap((item, index) =>
      objectsIn(
        isObject(item) && !item.kind && !item.apiVersion ? { ...type, ...item } : item,
        `${where}, item ${index + 1}`,
      ),
    );
  }
  return [{ ...value, apiVersion, kind, metadata: checkedMetadata(value.metadata ?? {}, where) }];
}

function checkedMetadata(metadata: Json, where: string): KubeObject['metadata'] {
  if (!isObject(metadata)) throw invalid(where, 'metadata must be a map');
  for (const field of ['name', 'namespace']) {
    const value = metadata[field];
    if (value != null && typeof value !== 'string') throw notText(where, `metadata.${field}`, value);
  }
  const name = stringAt(metadata, 'name') ?? '';
  if (!name && !metadata.generateName) throw invalid(where, 'metadata.name not set');
  const maps = ['labels', 'annotations'].flatMap((field) => {
    const map = metadata[field];
    return map == null ? [] : [[field, checkedStrings(map, `metadata.${field}`, where)] as const];
  });
  return { ...(metadata.namespace ? metadata : omit(metadata, ['namespace'])), name, ...Object.fromEntries(maps) };
}

/** Null values stay: each tool has its own meaning for them. */
function checkedStrings(map: Json, path: string, where: string): JsonObject {
  if (!isObject(map)) throw invalid(where, `${path} must be a map`);
  const wrong = entriesOf(map).find(([, value]) => value !== null && typeof value !== 'string');
  if (wrong) throw notText(where, `${path}[${stringifyJson(wrong[0])}]`, wrong[1]);
  return map;
}

function notText(where: string, path: string, value: Json): KplanError {
  const scalar = typeof value === 'boolean' ? 'a boolean' : 'a number';
  const found = typeof value === 'object' ? 'a map or list' : scalar;
  return new KplanError('invalid-manifest', `${where}: ${path} must be a string, but is ${found}`, {
    hint: 'Put the value in quotes.',
  });
}

function invalid(where: string, fault: string): KplanError {
  return new KplanError('invalid-manifest', `${where}: ${fault}`, {
    hint: 'Each document needs apiVersion, kind and metadata.name.',
  });
}
