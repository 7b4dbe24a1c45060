import type { Json } from '../objects/json.js';
import { groupKindOf, groupOf, likelyPluralOf, type KubeObject, type Ref } from '../objects/object.js';
import { parsePath, parsePointer, type Path } from '../objects/path.js';
import { matchesSelector, type Selector } from '../objects/selector.js';
import { matchesGlob } from '../objects/text.js';
import type { Action } from '../plan/types.js';

/** One rule of the user's, from a flag or from a file. */
export type Rule = {
  /** Names it in messages: `--ignore spec.replicas`. */
  readonly label: string;
  readonly scope: RuleScope;
} & (
  | { readonly type: 'ignore' | 'mask'; readonly path: Path }
  | { readonly type: 'ignore-manager'; readonly manager: string }
  | { readonly type: 'only-owned' }
  /** A `lenient` program that fails on an object leaves it as it is, as in Argo CD. */
  | { readonly type: 'filter'; readonly program: string; readonly lenient?: true }
);

/** The objects that a rule is for. Each text is a glob; whatever is absent matches anything. */
export interface RuleScope {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly labels?: Selector;
}

/** The view filters. An object is shown if it fits one entry of each list that has any. */
export interface View {
  readonly kinds?: readonly string[];
  readonly namespaces?: readonly string[];
  readonly names?: readonly string[];
  readonly actions?: readonly Action[];
}

export interface RuleSet {
  readonly rules: readonly Rule[];
  readonly view: View;
}

/** What a jq program made of one input: its first two outputs, or the error that it raised. */
export type JqResult = { readonly outputs: readonly Json[] } | { readonly error: string };

/** Runs a rule's program over many objects. An output that equals its input is that very object. */
export type Jq = (rule: Extract<Rule, { type: 'filter' }>, inputs: readonly KubeObject[]) => Promise<JqResult[]>;

/** A path in the plan's own syntax, or a JSON pointer. Either may hold wildcards. */
export function parsePattern(text: string): Path {
  return text.startsWith('/') ? parsePointer(text) : parsePath(text);
}

/** Labels may be on either side, so that a rule holds for both sides or for neither. */
export function isInScope(scope: RuleScope, ref: Ref, sides: readonly (KubeObject | null)[]): boolean {
  const { group, kind, namespace, name, labels } = scope;
  const fits = (pattern: string | undefined, text = ''): boolean => pattern === undefined || matchesGlob(pattern, text);
  return (
    (kind === undefined || isKind(kind, ref)) &&
    fits(group, groupOf(ref.apiVersion)) &&
    fits(namespace, ref.namespace) &&
    fits(name, ref.name) &&
    (!labels || sides.some((side) => side && matchesSelector(labels, side.metadata.labels)))
  );
}

/** As people write a kind: `Deployment`, `deployments`, `deployment.apps`, `*Role*`. */
export function isKind(pattern: string, ref: Ref): boolean {
  const plural = likelyPluralOf(ref.kind);
  const spellings = [ref.kind, plural, groupKindOf(ref), groupKindOf({ ...ref, kind: plural })];
  return spellings.some((spelling) => matchesGlob(pattern.toLowerCase(), spelling.toLowerCase()));
}
