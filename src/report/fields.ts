// What a changed field is about, read from its path and its values.
import type { Json } from '../objects/json.js';
import { parsePath, type Path } from '../objects/path.js';
import { holdsMask, UNKNOWN } from '../plan/placeholders.js';
import type { FieldChange } from '../plan/types.js';

const MARK = /(?:^|\.)metadata\.(?:labels|annotations)(?:\.([\w$-]+)|\["([^"]+)"\])$/;
const CONTAINER = /\b(containers|initContainers)\[name=([^\]]+)\](?=\.)/;
/** The part of a path that says little: the way to a pod's or a container's own fields. */
const ROUTE =
  /^(?:spec\.(?:jobTemplate\.spec\.)?(?:template\.(?:spec\.)?)?)?(?:metadata\.|(?:\w*[cC]ontainers|versions)\[name=[^\]]+\]\.)?/;

/** The key of a label or an annotation. */
export function markKeyOf({ path }: FieldChange): string | undefined {
  const [, bare, quoted] = MARK.exec(path) ?? [];
  return bare ?? quoted;
}

function isEditOfMark(field: FieldChange, key: RegExp, fits: (value: string) => boolean): boolean {
  const isFit = (value: Json | undefined): boolean => typeof value === 'string' && fits(value);
  const isPlain = field.cause !== 'drift-reverted' && field.cause !== 'server';
  return isPlain && isFit(field.before) && isFit(field.after) && key.test(markKeyOf(field) ?? '');
}

/** A label or an annotation that gives the version of a chart or a program. */
export function isVersionLabel(field: FieldChange): boolean {
  return isEditOfMark(field, /(^|[/._-])(version|chart)$/i, (value) => /\d/.test(value));
}

/** A hash of some settings, put where it restarts the pods when they change. */
export function isChecksum(field: FieldChange): boolean {
  return isEditOfMark(
    field,
    /checksum|hash|sha\d/i,
    (value) => /^[\da-f]{32,}$/.test(value) || holdsMask(value) || value === UNKNOWN,
  );
}

/** `web`, or `migrate (init)`, for a field inside a container. */
export function containerOf({ path }: FieldChange): string | undefined {
  const [, list, name] = CONTAINER.exec(path) ?? [];
  return list === 'initContainers' ? `${name} (init)` : name;
}

/** The path with no particular container in it. */
export function pathInAnyContainer({ path }: FieldChange): string {
  return path.replace(CONTAINER, 'containers[name=*]');
}

/** A saved plan may have been edited, so a path that cannot be read stands as one key. */
export function segmentsOf(path: string): Path {
  try {
    return parsePath(path);
  } catch {
    return [path];
  }
}

/** What a reader calls the field: `env` for a variable of a container, `shop.ini` for that key of a ConfigMap. */
export function shortNameOf({ path }: Pick<FieldChange, 'path'>): string {
  const [first, second] = segmentsOf(path.replace(ROUTE, '') || path);
  if (first === 'data' && typeof second === 'string') return second;
  return typeof first === 'string' ? first : path;
}
