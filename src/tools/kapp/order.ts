// The order in which kapp works: change groups and change rules make a graph, which it applies in waves.
import { KplanError } from '../../objects/errors.js';
import { stringAt } from '../../objects/json.js';
import { describeRef, groupOf, refOf, type KubeObject } from '../../objects/object.js';
import { subjectOf, type KappChange } from './changes.js';
import type { KappConfig } from './config.js';
import { DEFINITION } from './defaults/kinds.js';
import { annotationFamily } from './marks.js';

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
  /** Undefined for a rule that must hold. Of the others, the heavier wins where two would make a cycle. */
  readonly weight: number | undefined;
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
  const members = new Map<string, Node[]>();
  for (const node of active) {
    for (const group of groupsOf(subjectOf(node.change), config)) {
      const target = `${node.change.op === 'delete' ? 'deleting' : 'upserting'} ${group}`;
      members
        .set(target, members.get(target) ?? [])
        .get(target)
        ?.push(node);
    }
  }
  const heaviestFirst = (a: OrderRule, b: OrderRule): number => (b.weight ?? Infinity) - (a.weight ?? Infinity) || 0;
  for (const { node, order, target, weight } of active.flatMap((each) => rulesOf(each, config)).sort(heaviestFirst)) {
    const others = members.get(target) ?? [];
    const isOptional = weight !== undefined && others.length > 0;
    const cyclical = isOptional ? reachable(node, order === 'after' ? 'holdsUp' : 'waitsFor') : undefined;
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
  return [...annotationFamily(object, 'change-group').map(([, name]) => name), ...bound].map((name) =>
    filled(name, object),
  );
}

function rulesOf(node: Node, { changeRules }: KappConfig): OrderRule[] {
  const object = subjectOf(node.change);
  const written = [
    ...annotationFamily(object, 'change-rule').map(([, text]) => ({ text, weight: undefined })),
    ...changeRules.flatMap(({ matches, rules, ignoreIfCyclical }, index) =>
      matches(object) ? rules.map((text) => ({ text, weight: ignoreIfCyclical ? index : undefined })) : [],
    ),
  ];
  return written.flatMap(({ text, weight }) => {
    const [, action, order, target] = /^(upsert|delete) (before|after) ((?:upserting|deleting) \S+)$/.exec(text) ?? [];
    if (!order || !target) throw invalid(object, `cannot read the change rule ${JSON.stringify(text)}`);
    return (action === 'delete') === (node.change.op === 'delete')
      ? [{ node, order, target: filled(target, object), weight }]
      : [];
  });
}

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
    throw invalid(object, `${placeholder} in the change group ${JSON.stringify(name)} stands for nothing`);
  });
}

function invalid(object: KubeObject, fault: string): KplanError {
  return new KplanError('invalid-manifest', `${describeRef(refOf(object))}: ${fault}`, {
    hint: 'Write a rule like "upsert after upserting example.com/db".',
  });
}
