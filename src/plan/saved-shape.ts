import * as z from 'zod';
import { isObject, type Json, type JsonObject } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import {
  ACTIONS,
  BREAKS,
  COMPARISON_KINDS,
  EFFECTS,
  FORMAT_VERSION,
  MODES,
  MOVED_PARTS,
  type Effect,
  type Target,
} from './types.js';

// The plan as a file. schemas/plan.schema.json is written from this by `npm run schemas`.
// Unknown fields are kept, so a plan from a later release with the same format version still opens.

const text = (description: string): z.ZodString => z.string().describe(description);
const mark = (description: string): z.ZodOptional<z.ZodLiteral<true>> =>
  z.literal(true).optional().describe(description);
const json = z.custom<Json>();

// Users' data is checked in place rather than copied: a copy would be slow, and would lose keys such as __proto__.
const values = z.custom<JsonObject>(isObject, 'expected a map').meta({ type: 'object' });
const object = z
  .custom<KubeObject>((value) => isObject(value) && isObject(value.metadata), 'expected a Kubernetes object')
  .meta({ id: 'object', type: 'object', required: ['metadata'], properties: { metadata: { type: 'object' } } });

const ref = { apiVersion: z.string(), kind: z.string(), namespace: z.string().optional(), name: z.string() };
const path = text('A field, such as spec.template.spec.containers[name=main].image.');
const manager = text('The field manager that owns the field now.').optional();
const releaseName = text('"namespace/name" of the Helm release.').optional();

const releaseState = z
  .looseObject({
    chart: z.string().default(''),
    version: text("The chart's version.").default(''),
    appVersion: z.string().optional(),
    revision: z.number().default(0),
    values: values.default({}).describe("The user's values, without the chart's defaults."),
  })
  .meta({ id: 'releaseState' });

const release = z.looseObject({
  name: z.string(),
  namespace: z.string(),
  action: z.enum(['install', 'upgrade', 'rollback', 'uninstall', 'none', 'conflict']),
  before: releaseState.nullable().default(null),
  after: releaseState.nullable().default(null),
  storageNamespace: text('Where its records are, if that is not its namespace.').optional(),
  applyMethod: z.enum(['client-side', 'server-side']).optional(),
});

const field = z.looseObject({
  path,
  before: json.optional(),
  after: json.optional(),
  cause: z.enum(['edit', 'drift-reverted', 'server', 'unknown']),
  manager,
  reordered: mark("The list's items change order; before and after are their keys."),
});

const writer = z.looseObject({
  manager: z.string(),
  time: text('When it last changed the object.').optional(),
  fields: z.number().describe('How many fields it owns.'),
  writesAgain: mark("The command may write as this manager, though that changes none of the object's content."),
});

const change = z.looseObject({
  ...ref,
  action: z.enum(ACTIONS).describe('replace is deleted, then created; orphan stays in the cluster.'),
  outcome: z
    .enum(['applied', 'rejected', 'not-reached', 'rolled-back', 'waiting'])
    .describe('A failed command still applies some changes. waiting: it is applied at the next sync.'),
  evidence: z.enum(['server', 'emulated', 'local']).describe('One dry run; several, combined; no dry run.'),
  before: object.nullable().describe('Live, or previous in source mode.'),
  after: object.nullable().describe('Predicted, or desired in source mode.'),
  submitted: object.nullable().describe('What the tool will send.'),
  desired: object.optional().describe('What was rendered, where that is not what is submitted.'),
  fields: z.array(field),
  unknown: z.array(z.string()).describe('JSON pointers into after, known only once applied.'),
  effects: z.array(
    z.custom<Effect>((effect) => typeof effect === 'string').meta({ type: 'string', examples: [...EFFECTS] }),
  ),
  lostData: z
    .looseObject({ objects: z.number(), fields: z.array(z.string()).optional() })
    .optional()
    .describe('How many objects are lost with it, or lose the fields named.'),
  deletedByHand: mark('The tool had deployed it, and someone has deleted it since.'),
  unverified: text('Why the server did not check this request.').optional(),
  release: releaseName,
  unit: text('The Kustomization or HelmRelease that makes the change.').optional(),
  source: text('The file or template that the object came from.').optional(),
  uid: text('Of the live object.').optional(),
  resourceVersion: text('Of the live object.').optional(),
  writers: z.array(writer).optional().describe('The field managers of an unchanged object.'),
});

const drift = z.looseObject({
  ...ref,
  fields: z.array(z.looseObject({ path, desired: json.optional(), live: json.optional(), manager })).default([]),
});

const hook = z.looseObject({
  ...ref,
  event: text('pre-upgrade, post-install and so on.').default(''),
  weight: z.number().default(0),
  deletePolicies: z.array(z.string()).default([]),
  release: releaseName,
  change: z.enum(['new', 'changed', 'unchanged']).optional().describe("Against the last revision's hook."),
  before: object.optional().describe("The last revision's manifest of a changed hook."),
  after: object.optional().describe('The manifest of a new or changed hook.'),
  fields: z.array(field).optional(),
});

const runWide = mark('It concerns the whole run, not the target that holds it.');

const problem = z.looseObject({
  severity: z.enum(['error', 'warning']).describe('An error in a complete target means that the command will fail.'),
  code: z.string(),
  message: z.string(),
  object: z.looseObject(ref).optional(),
  path: path.optional(),
  hint: z.string().optional(),
  manager,
  breaks: z.enum(BREAKS).optional().describe('When the object stops working: at once, or when a pod is next made.'),
  lacks: z.looseObject(ref).optional().describe('The object that it needs, and that will not be there.'),
  runWide,
});

const unchecked = z.looseObject({
  what: z.string(),
  reason: z.string(),
  gates: z.array(z.string()).describe('Those that the missing answer could have tripped. They do trip.'),
  object: z.looseObject(ref).optional(),
  runWide,
});

const gateCase = z.looseObject({
  gate: z.string(),
  cluster: z.string().optional(),
  profile: z.string().optional(),
  object: z.looseObject(ref).optional(),
  code: text('For a problem: its code.').optional(),
  detail: z.string().optional(),
});

const gates = z.looseObject({
  failOn: z.array(z.string()).describe('The gates that the plan was made with.'),
  tripped: z.array(gateCase),
  accepted: z.array(
    gateCase.extend({
      reason: z.string(),
      forFileGatesOnly: mark('A kplan.yaml that --config did not name accepts it, so it opens no gate given by flag.'),
    }),
  ),
});

const commandHook = z.looseObject({
  event: text('presync, prepare and so on.'),
  name: z.string().optional(),
  command: z.string(),
  release: releaseName,
  ran: z.boolean().describe('It ran while the plan was made. The others run only in the real deploy.'),
});

const provenance = {
  plannedAt: text('When the plan was made, as in RFC 3339.').optional(),
  rules: z.array(z.string()).optional().describe('The rules and view filters that it was made with.'),
};

const departingField = z.looseObject({
  path,
  expected: json.optional(),
  found: json.optional(),
  manager,
  isBefore: mark('The values are those from before the deploy, and not its result.'),
});

const departure = z.looseObject({
  cluster: z.string().optional(),
  profile: z.string().optional(),
  object: z.looseObject(ref).optional(),
  release: releaseName,
  message: z.string(),
  moved: z.enum(MOVED_PARTS).optional().describe('For --expect: what has changed since the approval.'),
  fields: z.array(departingField),
});

const comparison = z.looseObject({
  kind: z.enum(COMPARISON_KINDS),
  departures: z.array(departure).describe('All that is not as expected.'),
  objects: z.number().describe('How many objects were compared.'),
  uncheckedFields: z.number().describe('Fields that are masked, or were known only after the apply.'),
  reservations: z.array(z.string()).describe('What else could not be compared.'),
});

const target = z.looseObject({
  cluster: z.string().nullable().describe('A context, or "namespace/name" in a fleet; null with no cluster.'),
  profile: text('Such as ClusterProfile/deploy-kyverno.').optional(),
  identity: z
    .looseObject({ server: z.string(), uid: text('Of the namespace kube-system.').optional() })
    .optional()
    .describe('What tells this cluster from others.'),
  mode: z.enum(MODES).optional().describe('In a joined plan: the mode that this target was planned in.'),
  ...provenance,
  complete: z.boolean().describe('False when this target could not be planned in full.'),
  releases: z.array(release),
  changes: z.array(change).describe("In the order of the tool's requests."),
  drift: z.array(drift).describe('Edits in the cluster that the command leaves in place.'),
  hooks: z.array(hook).describe('Hooks that will run, in order.'),
  commandHooks: z.array(commandHook).optional().describe('Programs that helmfile runs around the deploy.'),
  problems: z.array(problem),
  unchecked: z.array(unchecked).optional().describe('What a failed read kept kplan from checking.'),
  waitsForSync: mark("It is what Argo CD's next sync will do, which the merge itself does not start."),
  placeholder: mark('It stands for no cluster, and only holds what concerns the whole run.'),
  hidden: z.looseObject({ objects: z.number(), fields: z.number() }).optional().describe('What rules took out.'),
  gatesOutOfView: z
    .array(z.string())
    .optional()
    .describe('The gates tripped by what view filters hide, or a kplan.yaml that --config did not name.'),
});

export const SAVED_PLAN = z
  .looseObject({
    formatVersion: z.literal(FORMAT_VERSION),
    mode: z.enum(MODES),
    ...provenance,
    targets: z.array(target),
    gates: gates.optional(),
    comparison: comparison.optional().describe('The answer of --expect, verify or drift.'),
  })
  .meta({ title: 'kplan plan', description: 'What `kplan -o json` prints and `--out` saves.' });

/** Fails to compile if a plan can hold a word, such as a new outcome, that this shape would refuse. */
export type Checked = Fits<Words<Target>, Words<z.output<typeof target>>>;
type Fits<Some extends All, All> = Some;
type Words<T extends Pick<Target, 'changes' | 'releases'>> =
  | T['changes'][number]['outcome' | 'evidence']
  | T['changes'][number]['fields'][number]['cause']
  | T['releases'][number]['action'];

/** For other programs, as JSON Schema. */
export function planSchema(): unknown {
  return z.toJSONSchema(SAVED_PLAN, { io: 'input', unrepresentable: 'any' });
}
