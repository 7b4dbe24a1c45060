// The order in which kapp works: change groups and change rules make a graph, which it applies in waves.
import { addTo, type Group } from '../../objects/grouping.js';
import { stringAt } from '../../objects/json.js';
import { groupOf, type KubeObject } from '../../objects/object.js';
import { subjectOf, type KappChange } from './changes.js';
import type { KappConfig } from './config.js';
import { DEFINITION } from './defaults/kinds.js';
import { annotationFamily, invalidAnnotation } from './marks.js';

const HINT = 'Write a rule like "upsert after upserting example.com/db".';

export interface Node {
  readonly change: KappChange;
  readonly waitsFor: Set<Node>;
  readonly holdsUp: Set<Node>;
}

interface OrderRule {
  readonly node: Node;
  readonly order: string;
  /** "upserting <group>" or "deleting <group>" */
  readonly target: string;
  /** It gives way where it would make a cycle. */
  readonly isOptional: boolean;
  /** Of two optional rules that would make a cycle, the heavier wins. */
  readonly weight: number;
}

export interface Order {
  /** What is in one wave waits only for earlier waves. */
  readonly waves: readonly (readonly Node[])[];
  /** What waits for itself, or for something that does. kapp then refuses to start. */
  readonly stuck: readonly Node[];
}

export function orderOf(changes: readonly KappChange[], config: KappConfig): Order {
  const nodes = changes.map((change): Node => ({ change, waitsFor: new Set(), holdsUp: new Set() }));
  const active = nodes.filter(({ change }) => change.op !== 'keep');
  const members = new Map<string, Group<Node>>();
  for (const node of active) {
    const doing = node.change.op === 'delete' ? 'deleting' : 'upserting';
    for (const group of groupsOf(subjectOf(node.change), config)) addTo(members, `${doing} ${group}`, node);
  }
  const rules = active.flatMap((node) => rulesOf(node, config));
  const required = rules.filter(({ isOptional }) => !isOptional);
  const optional = rules.filter(({ isOptional }) => isOptional).sort((a, b) => b.weight - a.weight);
  for (const { node, order, target, isOptional } of [...required, ...optional]) {
    const others = members.get(target);
    if (!others) continue;
    const direction = order === 'after' ? 'holdsUp' : 'waitsFor';
    const cyclical = isOptional ? reachable(node, direction) : undefined;
    for (const other of others.filter((candidate) => !cyclical?.has(candidate))) {
      const [first, second] = order === 'after' ? [other, node] : [node, other];
      first.holdsUp.add(second);
      second.waitsFor.add(first);
    }
  }
  return inWaves(nodes);
}

function reachable(from: Node, direction: 'waitsFor' | 'holdsUp'): Set<Node> {
  const found = new Set([from]);
  // Iterating a set also visits what is added to it.
  for (const node of found) for (const next of node[direction]) found.add(next);
  return found;
}

function inWaves(nodes: readonly Node[]): Order {
  const waves: Node[][] = [];
  const done: Set<Node> = new Set();
  for (;;) {
    const stuck = nodes.filter((node) => !done.has(node));
    const wave = stuck.filter((node) => [...node.waitsFor].every((earlier) => done.has(earlier)));
    if (wave.length === 0) return { waves, stuck };
    waves.push(wave);
    for (const node of wave) done.add(node);
  }
}

function groupsOf(object: KubeObject, { changeGroups }: KappConfig): string[] {
  const bound = changeGroups.filter(({ matches }) => matches(object)).map(({ name }) => name);
  const annotated = annotationFamily(object, 'change-group').map(([, name]) => name);
  return [...annotated, ...bound].map((name) => filled(name, object));
}

function rulesOf(node: Node, { changeRules }: KappConfig): OrderRule[] {
  const object = subjectOf(node.change);
  const annotated = annotationFamily(object, 'change-rule').map(([, text]) => ({ text, isOptional: false, weight: 0 }));
  const bound = changeRules.flatMap(({ matches, rules, ignoreIfCyclical }, weight) =>
    matches(object) ? rules.map((text) => ({ text, isOptional: ignoreIfCyclical, weight })) : [],
  );
  return [...annotated, ...bound].flatMap(({ text, isOptional, weight }) => {
    const [, action, order, target] = /^(upsert|delete) (before|after) ((?:upserting|deleting) \S+)$/.exec(text) ?? [];
    if (!order || !target) throw invalidAnnotation(object, `cannot read the change rule ${JSON.stringify(text)}`, HINT);
    const applies = (action === 'delete') === (node.change.op === 'delete');
    return applies ? [{ node, order, target: filled(target, object), isOptional, weight }] : [];
  });
}

/** A group's name with its placeholders, such as `{namespace}`, filled in from the object. */
function filled(name: string, object: KubeObject): string {
  const defined = (...keys: string[]): string | undefined =>
    DEFINITION(object) ? stringAt(object, 'spec', ...keys) : undefined;
  const values = new Map([
    ['{api-group}', groupOf(object.apiVersion)],
    ['{kind}', object.kind],
    ['{name}', object.metadata.name],
    ['{namespace}', object.metadata.namespace],
    ['{crd-group}', defined('group')],
    ['{crd-kind}', defined('names', 'kind')],
  ]);
  return name.replace(/\{.+?\}/g, (placeholder) => {
    if (values.has(placeholder)) return values.get(placeholder) ?? '';
    const fault = `${placeholder} in the change group ${JSON.stringify(name)} stands for nothing`;
    throw invalidAnnotation(object, fault, HINT);
  });
}
