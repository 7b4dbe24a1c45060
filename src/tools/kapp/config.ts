// kapp's Config documents, as far as they alter what is sent.
import { entriesOf, isList, listAt, own, stringAt, type Json } from '../../objects/json.js';
import type { KubeObject, StringMap } from '../../objects/object.js';
import { invalidConfig, namesKeys, readFieldPath, type FieldPath } from './field-path.js';
import { readMatchers, type Matcher } from './matchers.js';

export const CONFIG_API_VERSION = 'kapp.k14s.io/v1alpha1';

export interface KappConfig {
  readonly rebaseRules: readonly RebaseRule[];
  readonly ownershipLabelRules: readonly PathRule[];
  readonly labelScopingRules: readonly (PathRule & { readonly isDefault: boolean })[];
  readonly additionalLabels: StringMap;
  readonly templateRules: readonly TemplateRule[];
  /** Left out when kapp asks whether an object was edited since it last wrote it. */
  readonly excludedFromHistory: readonly FieldPath[];
  /** Left out of both sides of the comparison, and so of the request. */
  readonly excluded: readonly FieldPath[];
  readonly maskRules: readonly PathRule[];
  readonly changeGroups: readonly { readonly matches: Matcher; readonly name: string }[];
  readonly changeRules: readonly ChangeRules[];
}

export interface PathRule {
  readonly matches: Matcher;
  readonly path: FieldPath;
}

export type RebaseRule = { readonly matches: Matcher } & (
  | { readonly type: 'remove'; readonly path: FieldPath }
  | { readonly type: 'copy'; readonly path: FieldPath; readonly sources: readonly string[] }
  | { readonly type: 'ytt'; readonly overlay: string; readonly where: string }
  /** One of kapp's own ytt rules, which must work without ytt. */
  | { readonly type: 'built-in'; readonly edit: (current: KubeObject, live: KubeObject) => KubeObject }
);

/** Where the objects that `matches` picks are referred to, when they are versioned. */
export interface TemplateRule {
  readonly matches: Matcher;
  readonly references: readonly (PathRule & { readonly nameKey: string })[];
}

export interface ChangeRules {
  readonly matches: Matcher;
  /** Such as "upsert after upserting <group>". */
  readonly rules: readonly string[];
  readonly ignoreIfCyclical: boolean;
}

export function readConfig(document: Json, source: string): KappConfig {
  if (own(document, 'apiVersion') !== CONFIG_API_VERSION || own(document, 'kind') !== 'Config') {
    throw invalidConfig(source, `expected a Config of ${CONFIG_API_VERSION}`);
  }
  const each = <T>(field: string, read: (rule: Json, where: string) => T): T[] => {
    const rules = own(document, field) ?? [];
    if (!isList(rules)) throw invalidConfig(source, `${field} must be a list`);
    return rules.map((rule, index) => read(rule, `${source}: ${field}[${index}]`));
  };
  // kapp 0.60 applies an exclusion to every object, whatever its matchers say.
  const excludedPath = (rule: Json, where: string): FieldPath => readPathRule(rule, where).path;
  return {
    rebaseRules: each('rebaseRules', readRebaseRule).flat(),
    ownershipLabelRules: each('ownershipLabelRules', readPathRule),
    labelScopingRules: each('labelScopingRules', (rule, where) => ({
      ...readPathRule(rule, where),
      isDefault: own(rule, 'isDefault') === true,
    })),
    additionalLabels: Object.fromEntries(
      entriesOf(own(document, 'additionalLabels')).map(([key, value]) => [key, String(value ?? '')]),
    ),
    templateRules: each('templateRules', (rule, where) => ({
      matches: readMatchers(rule, where),
      references: listAt(rule, 'affectedResources', 'objectReferences').map((reference) => ({
        ...readPathRule(reference, where),
        nameKey: stringAt(reference, 'nameKey') || 'name',
      })),
    })),
    excludedFromHistory: each('diffAgainstLastAppliedFieldExclusionRules', excludedPath),
    excluded: each('diffAgainstExistingFieldExclusionRules', excludedPath),
    maskRules: each('diffMaskRules', readPathRule),
    changeGroups: each('changeGroupBindings', (rule, where) => ({
      matches: readMatchers(rule, where),
      name: stringAt(rule, 'name') ?? '',
    })),
    changeRules: each('changeRuleBindings', (rule, where) => ({
      matches: readMatchers(rule, where),
      rules: listAt(rule, 'rules').map(String),
      ignoreIfCyclical: own(rule, 'ignoreIfCyclical') === true,
    })),
  };
}

function readPathRule(rule: Json, where: string): PathRule {
  return { matches: readMatchers(rule, where), path: readFieldPath(own(rule, 'path'), where) };
}

function readRebaseRule(rule: Json, where: string): RebaseRule[] {
  const matches = readMatchers(rule, where);
  const has = (field: string): boolean => own(rule, field) != null;
  if (has('ytt')) {
    const overlay = stringAt(rule, 'ytt', 'overlayContractV1', 'overlay.yml');
    if (overlay === undefined) throw invalidConfig(where, 'ytt needs overlayContractV1 with an overlay.yml');
    if (['path', 'paths', 'type', 'sources'].some(has)) throw invalidConfig(where, 'a ytt rule takes only matchers');
    return [{ matches, type: 'ytt', overlay, where }];
  }
  if (has('path') === has('paths')) throw invalidConfig(where, 'give one of path and paths');
  const type = own(rule, 'type');
  if (type !== 'copy' && type !== 'remove') throw invalidConfig(where, 'type must be copy or remove');
  const sources = listAt(rule, 'sources').map(String);
  return (has('path') ? [own(rule, 'path')] : listAt(rule, 'paths')).map((written) => {
    const path = readFieldPath(written, where);
    if (!namesKeys(path.at(-1))) throw invalidConfig(where, 'a path must end in a key');
    return { matches, type, path, sources };
  });
}

/** The rules of `second` run after those of `first`. */
export function joinConfigs(first: KappConfig, second: KappConfig): KappConfig {
  return {
    rebaseRules: [...first.rebaseRules, ...second.rebaseRules],
    ownershipLabelRules: [...first.ownershipLabelRules, ...second.ownershipLabelRules],
    labelScopingRules: [...first.labelScopingRules, ...second.labelScopingRules],
    additionalLabels: { ...first.additionalLabels, ...second.additionalLabels },
    templateRules: [...first.templateRules, ...second.templateRules],
    excludedFromHistory: [...first.excludedFromHistory, ...second.excludedFromHistory],
    excluded: [...first.excluded, ...second.excluded],
    maskRules: [...first.maskRules, ...second.maskRules],
    changeGroups: [...first.changeGroups, ...second.changeGroups],
    changeRules: [...first.changeRules, ...second.changeRules],
  };
}
