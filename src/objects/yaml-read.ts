import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException, type LoadOptions, type Schema } from 'js-yaml';
import { KplanError, messageOf } from './errors.js';
import { entriesOf, isList, isObject, mapChildren, put, type Draft, type Json } from './json.js';
import { limitExceeded, LIMITS, mebibytes } from './limits.js';
import { fromBase64 } from './text.js';
import { resolveScalar } from './yaml-scalars.js';

/** Marks a `<<` key. The library's merge lets earlier keys win; in Kubernetes a merge overrides them. */
const MERGE = '\0merge';
const TAG = 'tag:yaml.org,2002:';
const POSSIBLE_ALIAS = /(^|[\s[{,])\*[^\s*]/;

function kubernetesSchema(): Schema {
  let merges = 0;
  const scalar = (text: string): Json => {
    const value = resolveScalar(text);
    if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`${text} has no form in JSON; quote it`);
    return value;
  };
  const tagged = (name: string, construct: (text: string) => Json): Type =>
    new Type(TAG + name, { kind: 'scalar', construct: (text: string | null) => construct(text ?? '') });
  return FAILSAFE_SCHEMA.extend({
    implicit: [
      new Type('!plain', {
        kind: 'scalar',
        construct: (text: string) => (text === '<<' ? MERGE + merges++ : scalar(text)),
      }),
    ],
    explicit: [
      ...['null', 'bool', 'int', 'float'].map((name) => tagged(name, scalar)),
      tagged('binary', fromBase64),
      // Any other tag is ignored, but makes a scalar text: `matchType: !=` is an empty one.
      new Type('', { kind: 'scalar', multi: true, construct: (text: string | null) => text ?? '' }),
      ...(['sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
    ],
  });
}

export interface TextOrigin {
  /** Names the text in errors: a file, or "release x, revision 2". */
  readonly source: string;
  /** The line of the source on which the text starts. */
  readonly line?: number;
}

/** Every document of a YAML text, read as Kubernetes reads it. Empty documents are null. */
export function parseYamlDocuments(text: string, origin: TextOrigin): Json[] {
  const options = { schema: kubernetesSchema(), json: true, maxDepth: LIMITS.nesting } as LoadOptions;
  try {
    const documents = loadAll(text, undefined, options).map((document) => (document ?? null) as Json);
    if (POSSIBLE_ALIAS.test(text)) {
      documents.forEach((document) => checkExpansion(document, text, origin.source));
    }
    return text.includes('<<') ? documents.map(resolveMerges) : documents;
  } catch (error) {
    throw error instanceof KplanError ? error : syntaxError(error, origin);
  }
}

/** The first document of a YAML or JSON text, as for a values file or a kubeconfig; null if there is none. */
export function parseYaml(text: string, source: string): Json {
  return parseYamlDocuments(text, { source }).find((document) => document !== null) ?? null;
}

function syntaxError(error: unknown, { source, line = 1 }: TextOrigin): KplanError {
  const known = error instanceof YAMLException ? error : undefined;
  const where = `${source}:${line + (known?.mark?.line ?? 0)}`;
  if (known?.reason.includes('maxDepth')) return limitExceeded(where, `${LIMITS.nesting} levels of nesting`);
  // The library's own message quotes the lines around the fault, which may hold secrets; so may a name in its reason.
  const reason = known?.reason.replace(/ "[^]*"|: [^]*/, '') ?? messageOf(error);
  return new KplanError('invalid-yaml', `${where}: invalid YAML: ${reason}`, {
    hint: 'Check the indentation and quoting on and just before that line.',
  });
}

/** Aliases share their value, so a tiny text can stand for a huge or an endless one. Stops as soon as it shows. */
function checkExpansion(document: Json, text: string, source: string): void {
  let values = LIMITS.aliasValues + text.length;
  let characters = LIMITS.aliasCharacters + text.length;
  const visit = (value: Json | undefined, depth: number): void => {
    if (depth > LIMITS.nesting) throw limitExceeded(source, `${LIMITS.nesting} levels of nesting`);
    if (--values < 0) throw limitExceeded(source, `${LIMITS.aliasValues} values added by YAML aliases`);
    if (typeof value === 'string') characters -= value.length;
    if (characters < 0) throw limitExceeded(source, `${mebibytes(LIMITS.aliasCharacters)} added by YAML aliases`);
    if (isList(value)) for (const child of value) visit(child, depth + 1);
    for (const [key, child] of entriesOf(value)) {
      characters -= key.length;
      visit(child, depth + 1);
    }
  };
  visit(document, 0);
}

function resolveMerges(value: Json): Json {
  if (typeof value === 'string') return value.startsWith(MERGE) ? '<<' : value;
  if (!isObject(value) || !Object.keys(value).some((key) => key.startsWith(MERGE))) {
    return mapChildren(value, resolveMerges);
  }
  const merged: Draft = {};
  for (const [key, written] of entriesOf(value)) {
    const item = resolveMerges(written);
    // Of a list of merged maps, the first wins.
    const maps = key.startsWith(MERGE) ? [item].flat().reverse() : [{ [key]: item }];
    if (!maps.every(isObject)) throw new Error('a merge (<<) needs a map or a list of maps');
    for (const [name, child] of maps.flatMap(entriesOf)) put(merged, name, child);
  }
  return merged;
}
