// kplan.yaml: its shape, and the rules that it stands for.
import * as z from 'zod/mini';
import { KplanError } from '../objects/errors.js';
import { getIn, withoutNulls, type Json, type Key } from '../objects/json.js';
import { formatPath } from '../objects/path.js';
import { parseSelector, selectorFrom } from '../objects/selector.js';
import type { Gate } from '../plan/gate-cases.js';
import { ACTIONS } from '../plan/types.js';
import { naming, rulesOf, shortened } from './from-options.js';
import { gateNamed, type Acceptance } from './gate-policy.js';
import type { Rule, RuleScope, RuleSet } from './rule.js';

const described = <T extends z.ZodMiniType>(description: string, type: T): z.ZodMiniOptional<T> =>
  z.optional(type).check(z.describe(description));
const TEXTS = z.union([z.string(), z.array(z.string())], 'must be a string or a list of strings');
const TEXT = z.string('must be a string');
const LIST = z.array(TEXT, 'must be a list');

const SCOPE = {
  kind: described('A kind, or a glob.', TEXT),
  namespace: described('A namespace, or a glob.', TEXT),
  name: described('A name, or a glob.', TEXT),
};
const ARGO_INSTRUCTIONS = {
  jsonPointers: described('JSON pointers to ignore.', LIST),
  jqPathExpressions: described('jq expressions for the paths to ignore.', LIST),
  managedFieldsManagers: described('Field managers whose fields are ignored.', LIST),
};
const INSTRUCTIONS = {
  ignore: described('Paths or JSON pointers to leave out, with wildcards.', TEXTS),
  filter: described('jq programs to run on both sides. An object that gives nothing is left out.', TEXTS),
  ignoreManager: described('Field managers whose fields are left out.', TEXTS),
  onlyOwned: described('Compare only the fields that the deploying tool owns.', z.boolean('must be true or false')),
  mask: described('Paths or JSON pointers whose values are secret.', TEXTS),
};
const LABELS = z.union([z.string(), z.record(z.string(), z.string())], 'must be a selector, or a map of strings');

const ENTRY = z.strictObject(
  {
    group: described('An API group, or a glob; "" is the core group. Any group if absent.', TEXT),
    ...SCOPE,
    labels: described('Labels that the object has, or a selector such as "tier in (a,b)".', LABELS),
    ...INSTRUCTIONS,
    ...ARGO_INSTRUCTIONS,
  },
  'must be a map',
);
const ARGO_ENTRY = z.strictObject(
  { group: described('An API group, or a glob. The core group if absent.', TEXT), ...SCOPE, ...ARGO_INSTRUCTIONS },
  'must be a map',
);
const SHOW = z.strictObject(
  {
    kinds: described('Kinds, or globs.', LIST),
    namespaces: described('Namespaces, or globs.', LIST),
    names: described('Names, or globs.', LIST),
    actions: described('Actions.', z.array(z.enum(ACTIONS, `must be one of ${ACTIONS.join(', ')}`), 'must be a list')),
  },
  'must be a map',
);

const OBJECT = z.strictObject(
  {
    group: described('An API group, or a glob. Any group if absent.', TEXT),
    kind: TEXT,
    namespace: SCOPE.namespace,
    name: TEXT,
  },
  'must be a map',
);
const ACCEPTANCE = z.strictObject(
  {
    gate: z.string('must name a gate').check(z.describe('A gate, or the code of a problem.')),
    object: described(
      'As the plan prints it, such as "Secret shop/db"; or a map. Globs are allowed. Absent for a case with no object.',
      z.union([z.string(), OBJECT], 'must be like "Secret shop/db", or a map with kind, name and namespace'),
    ),
    cluster: described('A cluster, or a glob. Any if absent.', TEXT),
    reason: z.string('must say why').check(z.regex(/\S/, 'must say why'), z.describe('Shown in the plan.')),
  },
  'must be a map',
);

const CONFIG = z.strictObject(
  {
    $schema: described('For editors.', TEXT),
    rules: described('Each holds for the objects that fit all it says of them.', z.array(ENTRY, 'must be a list')),
    ignoreDifferences: described(
      "Entries of Argo CD's ignoreDifferences, unchanged.",
      z.array(ARGO_ENTRY, 'must be a list'),
    ),
    show: described('Show only the objects that fit one entry of each list.', SHOW),
    failOn: described('Gates and problem codes that give exit 4. Those of --fail-on are added.', TEXTS),
    allowHosts: described(
      'Hosts, or globs, that may be contacted though only an unreviewed checkout names them.',
      LIST,
    ),
    accept: described('Known cases, which stay in the plan and trip no gate.', z.array(ACCEPTANCE, 'must be a list')),
  },
  'must be a map',
);

export interface Config extends RuleSet {
  readonly failOn: readonly Gate[];
  readonly acceptances: readonly Acceptance[];
  readonly allowHosts?: readonly string[];
}

export function readConfig(document: Json, source: string): Config {
  const parsed = CONFIG.safeParse(withoutNulls(document));
  if (!parsed.success) throw invalid(parsed.error.issues[0], document, source);
  const { rules = [], ignoreDifferences = [], show = {}, failOn = [], accept = [] } = parsed.data;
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
    allowHosts: parsed.data.allowHosts,
    failOn: [failOn]
      .flat()
      .flatMap((list) => list.split(','))
      .map((word) => gateNamed(word, `${source}: failOn`, 'invalid-config')),
    acceptances: accept.map((entry, index) => acceptanceOf(entry, `${source}: accept[${index}]`)),
  };
}

function acceptanceOf({ gate, object, cluster, reason }: z.infer<typeof ACCEPTANCE>, where: string): Acceptance {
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

function rulesOfEntry(entry: z.infer<typeof ENTRY>, where: string): Rule[] {
  const { group, kind, namespace, name, labels, jsonPointers, jqPathExpressions = [], managedFieldsManagers } = entry;
  const selector = naming(where, () =>
    typeof labels === 'string' ? parseSelector(labels) : labels && selectorFrom({ matchLabels: labels }),
  );
  const scope: RuleScope = { group, kind, namespace, name, labels: selector };
  const list = (texts: string | readonly string[] = []): string[] => [texts].flat();
  const [ignore, filter, ignoreManager, mask] = [entry.ignore, entry.filter, entry.ignoreManager, entry.mask].map(
    (texts) => list(texts),
  );
  const rules = [
    ...rulesOf(
      { ignore, filter, ignoreManager, mask, onlyOwned: entry.onlyOwned },
      scope,
      (instruction) => `${where}.${instruction}`,
    ),
    ...rulesOf({ ignore: jsonPointers }, scope, () => `${where}.jsonPointers`),
    ...rulesOf({ ignoreManager: managedFieldsManagers }, scope, () => `${where}.managedFieldsManagers`),
    ...jqPathExpressions.map((expression): Rule => {
      const label = `${where}.jqPathExpressions ${shortened(expression)}`;
      return { type: 'filter', program: `del(${expression}\n)`, lenient: true, label, scope };
    }),
  ];
  if (rules.length > 0 || entry.onlyOwned === false) return rules;
  throw new KplanError('invalid-config', `${where} does nothing`, {
    hint: `Give it one of: ${Object.keys({ ...INSTRUCTIONS, ...ARGO_INSTRUCTIONS }).join(', ')}.`,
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
  const shapes: Readonly<Record<Key, { readonly shape: object }>> = {
    rules: ENTRY,
    ignoreDifferences: ARGO_ENTRY,
    show: SHOW,
    accept: ACCEPTANCE,
  };
  const known = Object.keys((shapes[keys[0] ?? ''] ?? CONFIG).shape).filter((key) => key !== '$schema');
  return new KplanError('invalid-config', `${where}: unknown key ${JSON.stringify(issue.keys[0])}`, {
    hint: `The keys here are: ${known.join(', ')}.`,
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
