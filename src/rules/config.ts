// The rules and gates that a kplan.yaml stands for.
import * as z from 'zod/mini';
import { KplanError } from '../objects/errors.js';
import { getIn, withoutNulls, type Json, type Key } from '../objects/json.js';
import { formatPath } from '../objects/path.js';
import { parseSelector, selectorFrom } from '../objects/selector.js';
import type { Gate } from '../plan/gate-cases.js';
import { CONFIG, INSTRUCTION_KEYS, keysAllowedAt, type AcceptanceEntry, type RuleEntry } from './config-shape.js';
import { naming, rulesOf, shortened } from './from-options.js';
import { gateNamed, type Acceptance } from './gate-policy.js';
import type { Rule, RuleScope, RuleSet } from './rule.js';

export interface Config extends RuleSet {
  readonly failOn: readonly Gate[];
  readonly acceptances: readonly Acceptance[];
  readonly allowHosts?: readonly string[];
}

export function readConfig(document: Json, source: string): Config {
  const parsed = CONFIG.safeParse(withoutNulls(document));
  if (!parsed.success) throw invalid(parsed.error.issues[0], document, source);
  const { rules = [], ignoreDifferences = [], show = {}, failOn, accept = [], allowHosts } = parsed.data;
  // To Argo CD, no group is the core group, and an empty name or namespace is any.
  const fromArgo = ignoreDifferences.map(({ group = '', name, namespace, ...rest }) => ({
    ...rest,
    group,
    name: name || undefined,
    namespace: namespace || undefined,
  }));
  return {
    rules: [
      ...fromArgo.flatMap((entry, index) => rulesOfEntry(entry, `${source}: ignoreDifferences[${index}]`)),
      ...rules.flatMap((entry, index) => rulesOfEntry(entry, `${source}: rules[${index}]`)),
    ],
    view: show,
    allowHosts,
    failOn: asList(failOn)
      .flatMap((list) => list.split(','))
      .map((word) => gateNamed(word, `${source}: failOn`, 'invalid-config')),
    acceptances: accept.map((entry, index) => acceptanceOf(entry, `${source}: accept[${index}]`)),
  };
}

function asList(texts: string | readonly string[] = []): string[] {
  return [texts].flat();
}

function acceptanceOf({ gate, object, cluster, reason }: AcceptanceEntry, where: string): Acceptance {
  const scope = typeof object === 'string' ? objectNamed(object, where) : object;
  return { gate: gateNamed(gate, `${where}.gate`, 'invalid-config'), object: scope, cluster, reason };
}

/** `Kind namespace/name (group)` as the plan prints it, or with a slash after the kind as kubectl takes it. */
function objectNamed(text: string, where: string): RuleScope {
  const [, kind, namespace, name, group] =
    /^([^\s/]+)(?:\s+|\/)(?:([^\s/]+)\/)?([^\s/]+)(?: \((\S+)\))?$/.exec(text.trim()) ?? [];
  if (kind && name) return { group, kind, namespace, name };
  throw new KplanError('invalid-config', `${where}.object: cannot read ${JSON.stringify(text)}`, {
    hint: 'Write it as the plan does: PersistentVolumeClaim shop/data, or Namespace shop.',
  });
}

function rulesOfEntry(entry: RuleEntry, where: string): Rule[] {
  const { group, kind, namespace, name, labels, jsonPointers, jqPathExpressions = [], managedFieldsManagers } = entry;
  const selector = naming(where, () =>
    typeof labels === 'string' ? parseSelector(labels) : labels && selectorFrom({ matchLabels: labels }),
  );
  const scope: RuleScope = { group, kind, namespace, name, labels: selector };
  const instructions = {
    ignore: asList(entry.ignore),
    filter: asList(entry.filter),
    ignoreManager: asList(entry.ignoreManager),
    mask: asList(entry.mask),
    onlyOwned: entry.onlyOwned,
  };
  const rules = [
    ...rulesOf(instructions, scope, (instruction) => `${where}.${instruction}`),
    ...rulesOf({ ignore: jsonPointers }, scope, () => `${where}.jsonPointers`),
    ...rulesOf({ ignoreManager: managedFieldsManagers }, scope, () => `${where}.managedFieldsManagers`),
    ...jqPathExpressions.map((expression): Rule => {
      const label = `${where}.jqPathExpressions ${shortened(expression)}`;
      return { type: 'filter', program: `del(${expression}\n)`, lenient: true, label, scope };
    }),
  ];
  if (rules.length > 0 || entry.onlyOwned === false) return rules;
  throw new KplanError('invalid-config', `${where} does nothing`, {
    hint: `Give it one of: ${INSTRUCTION_KEYS.join(', ')}.`,
  });
}

function invalid(issue: z.core.$ZodIssue | undefined, document: Json, source: string): KplanError {
  const keys = (issue?.path ?? []) as Key[];
  const where = keys.length > 0 ? `${source}: ${formatPath(keys)}` : source;
  if (issue?.code !== 'unrecognized_keys') {
    const hint =
      typeof getIn(document, keys) === 'object'
        ? 'See docs/rules.md.'
        : 'Text that looks like a number or a boolean needs quotes.';
    return new KplanError('invalid-config', `${where} ${issue?.message}`, { hint });
  }
  return new KplanError('invalid-config', `${where}: unknown key ${JSON.stringify(issue.keys[0])}`, {
    hint: `The keys here are: ${keysAllowedAt(keys).join(', ')}.`,
  });
}

/** The content of schemas/config.schema.json. */
export function configSchema(): unknown {
  const { $schema, ...schema } = z.toJSONSchema(CONFIG, { target: 'draft-7' });
  return {
    $schema,
    title: 'kplan.yaml',
    description: 'Rules that kplan applies before it compares, and gates that it holds the plan to.',
    ...schema,
  };
}
