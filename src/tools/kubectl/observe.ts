// Each manifest with its live object, and the steps that all of kubectl's verbs build on.
import type { FieldValidation } from '../../cluster/cluster.js';
import { listFaults } from '../../intent/list-validation.js';
import { missingKind, readLive, resolveManifest, type ResolvedManifest } from '../../intent/resolve.js';
import type { Decision, Step, Write } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { appliedBy } from '../../merge/server-side.js';
import { stringAt } from '../../objects/json.js';
import type { Manifest } from '../../objects/manifests.js';
import { refOf, type KubeObject } from '../../objects/object.js';
import type { ProblemCode } from '../../plan/codes.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { lastApplied } from './last-applied.js';

export interface InputObject extends ResolvedManifest {
  readonly live: KubeObject | null;
  /** Why kubectl drops it before any request. */
  readonly refusal: Problem | undefined;
  /** kubectl gives up on its file before it has this object. */
  readonly isUnread?: boolean;
}

export async function observe(
  manifests: readonly Manifest[],
  { cluster, connection }: Session,
  validation: FieldValidation = 'Ignore',
): Promise<InputObject[]> {
  const discovery = await cluster.discover();
  const resolved = manifests.map((manifest) => resolveManifest(manifest, discovery, cluster.namespace));
  const [live, faults] = await Promise.all([
    readLive(resolved, cluster),
    listFaults(validation === 'Strict' ? resolved : [], cluster),
  ]);
  // kubectl reads no further in a file than a List that it refuses.
  const abandoned = new Set<string>();
  const refusedLists = new Set([...faults.keys()].map(({ list }) => list));
  return resolved.map((item, index) => {
    const file = item.file ?? item.source;
    if (refusedLists.has(item.list)) abandoned.add(file);
    return {
      ...item,
      live: live[index] ?? null,
      refusal: faults.get(item) ?? refusalOf(item, manifests, connection.namespace),
      isUnread: abandoned.has(file),
    };
  });
}

const DEFINED_TOO_LATE =
  'kubectl looks up every kind before it creates the definition. Apply the definition first, or run the command twice.';

/** `namespace` is that of `--namespace`. */
export function refusalOf(
  { type, ref }: ResolvedManifest,
  input: readonly Manifest[],
  namespace: string | undefined,
): Problem | undefined {
  if (!type) {
    const isDefinedHere = input.some(
      ({ object }) =>
        object.kind === 'CustomResourceDefinition' && stringAt(object, 'spec', 'names', 'kind') === ref.kind,
    );
    return missingKind(ref, isDefinedHere ? DEFINED_TOO_LATE : undefined);
  }
  if (!namespace || !ref.namespace || ref.namespace === namespace) return undefined;
  return problemOf('namespace-mismatch', `its namespace does not match --namespace=${namespace}`, {
    object: ref,
    hint: 'Leave out the flag, or the namespace in the manifest.',
  });
}

/** kubectl's record of an object: its annotation, or failing that the fields that it has applied. */
function recordOf(live: KubeObject | null, manager: string): KubeObject | null {
  const recorded = lastApplied(live);
  if (recorded && recorded !== 'damaged') return recorded;
  return live && appliedBy(live, manager);
}

/** The managers under which kubectl writes, depending on its verb and method. */
const OWN_MANAGERS = [
  'kubectl',
  'kubectl-client-side-apply',
  'kubectl-create',
  'kubectl-replace',
  'kubectl-last-applied',
];

/** kubectl reports each failure and goes on to the next object. */
export function baseStep(item: InputObject, manager: string): Step {
  const { ref, type, object, live, source, refusal, isUnread } = item;
  const write: Write = refusal ? { mechanism: 'refuse', problem: refusal } : { mechanism: 'none' };
  return {
    ref,
    type,
    source,
    previous: recordOf(live, manager),
    desired: object,
    submitted: object,
    live,
    write,
    manager,
    alliedManagers: OWN_MANAGERS.includes(manager) ? OWN_MANAGERS : [],
    onFailure: 'continue',
    ...(isUnread && { blocked: true }),
  };
}

export function refusing(step: Step, code: ProblemCode, message: string, hint: string): Step {
  return { ...step, write: { mechanism: 'refuse', problem: problemOf(code, message, { object: step.ref, hint }) } };
}

export function deletion(live: KubeObject, type: ResolvedManifest['type'], source: string): Step {
  const step = baseStep({ object: live, ref: refOf(live), type, source, live, refusal: undefined }, 'kubectl');
  return { ...step, previous: step.previous ?? live, desired: null, submitted: null, write: { mechanism: 'delete' } };
}

export function decisionIn({ write, submitted, recreateIfInvalid, restoresOnFailure }: Step): Decision {
  return { write, submitted, recreateIfInvalid, restoresOnFailure };
}
