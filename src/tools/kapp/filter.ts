// kapp's --filter flags, which narrow both the input and the objects that may be deleted.
import { listOf, usageError, valueOf, type Arguments } from '../../flags/flags.js';
import { entriesOf, isObject, listAt, type Json } from '../../objects/json.js';
import { parseJson } from '../../objects/json-text.js';
import type { KubeObject } from '../../objects/object.js';
import { matchesSelector, parseSelector } from '../../objects/selector.js';
import { matchesGlob } from '../../objects/text.js';
import { allOf, anyOf, not, type Matcher } from './matchers.js';

type Text = (object: KubeObject) => string;

const kind: Text = (object) => object.kind;
const namespace: Text = ({ metadata }) => metadata.namespace ?? '';
const name: Text = ({ metadata }) => metadata.name;

function wildcard(text: Text): (pattern: string) => Matcher {
  return (pattern) => (object) => matchesGlob(pattern.replace(/^%|%$/g, '*'), text(object));
}

function exact(...parts: readonly Text[]): (wanted: string) => Matcher {
  return (wanted) => (object) => parts.map((part) => part(object)).join('/') === wanted;
}

function labelled(text: string): Matcher {
  const selector = parseSelector(text);
  return ({ metadata }) => matchesSelector(selector, metadata.labels);
}

/** Each test's flag, and its field in the JSON form. */
const TESTS = [
  { flag: 'filter-kind', field: 'kinds', make: wildcard(kind) },
  { flag: 'filter-ns', field: 'namespaces', make: wildcard(namespace) },
  { flag: 'filter-name', field: 'names', make: wildcard(name) },
  { flag: 'filter-kind-name', field: 'kindnames', make: exact(kind, name) },
  { flag: 'filter-kind-ns', field: 'kindnamespaces', make: exact(kind, namespace) },
  { flag: 'filter-kind-ns-name', field: 'kindnsnames', make: exact(kind, namespace, name) },
  { flag: 'filter-labels', field: 'labels', make: labelled },
];

/** Every test that has values must hold, for any one of them. */
function fromTests(valuesOf: (test: (typeof TESTS)[number]) => readonly string[]): Matcher {
  const given = TESTS.filter((test) => valuesOf(test).length > 0);
  return allOf(...given.map((test) => anyOf(...valuesOf(test).map(test.make))));
}

/** Go reads field names without regard to case. */
function fieldOf(value: Json | undefined, field: string): Json | undefined {
  return entriesOf(value).find(([key]) => key.toLowerCase() === field)?.[1];
}

function fromJson(filter: Json): Matcher {
  const [all = [], any = []] = ['and', 'or'].map((field) => listAt(fieldOf(filter, field)).map(fromJson));
  const negated = fieldOf(filter, 'not');
  const resource = fieldOf(filter, 'resource');
  if (all.length > 0) return allOf(...all);
  if (any.length > 0) return anyOf(...any);
  if (negated) return not(fromJson(negated));
  if (resource) return fromTests(({ field }) => listAt(fieldOf(resource, field)).map(String));
  return () => false;
}

export function readFilter(args: Arguments): Matcher {
  const text = valueOf(args, 'filter');
  if (!text) return fromTests(({ flag }) => listOf(args, flag));
  let filter: Json = null;
  try {
    filter = parseJson(text);
  } catch {
    // Most likely a jq program, meant for kplan.
  }
  if (isObject(filter)) return fromJson(filter);
  throw usageError("kapp's --filter must be a JSON object", "kplan's own --filter goes before the word kapp.");
}
