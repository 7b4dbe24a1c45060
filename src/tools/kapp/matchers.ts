import { entriesOf, getIn, isEmpty, listAt, own, stringAt, type Json } from '../../objects/json.js';
import { groupOf, type KubeObject } from '../../objects/object.js';
import { invalidConfig, placesOf, readFieldPath } from './field-path.js';
import { annotationOf } from './marks.js';

export type Matcher = (object: KubeObject) => boolean;

/** kapp's own fixed list. A group that is not in it counts as custom, however built in it is. */
const BUILT_IN_GROUPS =
  /^(|apps|autoscaling|batch|extensions|policy|(admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|internal\.apiserver|metrics|migration|networking|node|rbac\.authorization|scheduling|storage)\.k8s\.io)$/;

export const everything: Matcher = () => true;
export const isCustomResource: Matcher = ({ apiVersion }) => !BUILT_IN_GROUPS.test(groupOf(apiVersion));
export const isNamespaced: Matcher = ({ metadata }) => !!metadata.namespace;

export function anyOf(...matchers: readonly Matcher[]): Matcher {
  return (object) => matchers.some((matches) => matches(object));
}

export function allOf(...matchers: readonly Matcher[]): Matcher {
  return (object) => matchers.every((matches) => matches(object));
}

export function not(matches: Matcher): Matcher {
  return (object) => !matches(object);
}

/** These kinds at exactly this apiVersion. */
export function ofKind(apiVersion: string, ...kinds: readonly string[]): Matcher {
  return (object) => object.apiVersion === apiVersion && kinds.includes(object.kind);
}

/** Objects without any of these `kapp.k14s.io/` annotations. */
export function unlessAnnotated(...names: readonly string[]): Matcher {
  return (object) => names.every((name) => annotationOf(object, name) === undefined);
}

/** A rule's `resourceMatchers`. Any may match, so a rule with none matches nothing. */
export function readMatchers(rule: Json, where: string): Matcher {
  return anyOf(...listAt(rule, 'resourceMatchers').map((written) => readMatcher(written, where)));
}

function readMatcher(written: Json | undefined, where: string): Matcher {
  const [name, given] = entriesOf(written).find(([, value]) => value !== null) ?? [];
  const text = (field: string): string => stringAt(given, field) ?? '';
  const nested = (): Matcher[] => listAt(given, 'matchers').map((inner) => readMatcher(inner, where));
  switch (name) {
    case 'allMatcher':
      return everything;
    case 'anyMatcher':
      return anyOf(...nested());
    case 'andMatcher':
      return allOf(...nested());
    case 'notMatcher':
      return not(readMatcher(own(given, 'matcher'), where));
    case 'apiVersionKindMatcher':
      return ofKind(text('apiVersion'), text('kind'));
    case 'apiGroupKindMatcher':
      return ({ apiVersion, kind }) => groupOf(apiVersion) === text('apiGroup') && kind === text('kind');
    case 'kindNamespaceNameMatcher':
      return ({ kind, metadata }) =>
        kind === text('kind') && (metadata.namespace ?? '') === text('namespace') && metadata.name === text('name');
    case 'hasAnnotationMatcher':
      return ({ metadata }) =>
        listAt(given, 'keys').every((key) => own(metadata.annotations, String(key)) !== undefined);
    case 'hasNamespaceMatcher': {
      const names = listAt(given, 'names');
      return ({ metadata: { namespace } }) => !!namespace && (names.length === 0 || names.includes(namespace));
    }
    case 'customResourceMatcher':
      return isCustomResource;
    case 'emptyFieldMatcher': {
      const path = readFieldPath(own(given, 'path'), where);
      return (object) => placesOf(object, path).every((keys) => isEmpty(getIn(object, keys)));
    }
    default:
      throw invalidConfig(where, name ? `unknown resource matcher ${name}` : 'a resource matcher is empty');
  }
}
