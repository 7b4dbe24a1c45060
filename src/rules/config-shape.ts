// The shape of kplan.yaml. Its descriptions go into schemas/config.schema.json, and its messages into errors.
import * as z from 'zod/mini';
import type { Key } from '../objects/json.js';
import { ACTIONS } from '../plan/types.js';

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

export const CONFIG = z.strictObject(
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

export type RuleEntry = z.infer<typeof ENTRY>;
export type AcceptanceEntry = z.infer<typeof ACCEPTANCE>;

/** The keys that make a rule do something. */
export const INSTRUCTION_KEYS = Object.keys({ ...INSTRUCTIONS, ...ARGO_INSTRUCTIONS });

/** By the key that holds the map, or the list of such maps. */
const SHAPES: Readonly<Record<string, { readonly shape: object }>> = {
  rules: ENTRY,
  ignoreDifferences: ARGO_ENTRY,
  show: SHOW,
  accept: ACCEPTANCE,
  object: OBJECT,
};

/** The keys that the map at a place in the file may have. */
export function keysAllowedAt(keys: readonly Key[]): string[] {
  const key = keys.findLast((one) => typeof one === 'string');
  const { shape } = SHAPES[key ?? ''] ?? CONFIG;
  return Object.keys(shape).filter((key) => key !== '$schema');
}
