import type { FieldValidation } from '../../cluster/cluster.js';
import { isOn, listOf, usageError, valueOf, type Arguments } from '../../flags/flags.js';
import type { Host } from '../../host/host.js';
import { listFaults } from '../../intent/list-validation.js';
import { missingKind, readLive, resolveManifest, type ResolvedManifest } from '../../intent/resolve.js';
import type { Decision, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { appliedBy } from '../../merge/server-side.js';
import { KplanError } from '../../objects/errors.js';
import { stringAt } from '../../objects/json.js';
import type { Manifest } from '../../objects/manifests.js';
import { refOf, type KubeObject } from '../../objects/object.js';
import { matchesSelector, parseSelector } from '../../objects/selector.js';
import type { ProblemCode } from '../../plan/codes.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { readManifests } from '../../sources/files.js';
import { buildKustomization } from '../../sources/kustomize.js';
import { lastApplied } from './last-applied.js';

export function hasFiles(args: Arguments): boolean {
  return listOf(args, 'filename').length > 0 || !!valueOf(args, 'kustomize');
}

/** What `-f` or `-k` name, narrowed by `-l`. */
export async function readInput(verb: string, args: Arguments, host: Host): Promise<Manifest[]> {
  const files = listOf(args, 'filename');
  const kustomization = valueOf(args, 'kustomize');
  if (kustomization && (files.length > 0 || isOn(args, 'recursive'))) {
    throw usageError('-k cannot be used with -f or -R', 'Give one or the other.');
  }
  const selector = parseSelector(valueOf(args, 'selector') ?? '');
  const all = await (kustomization
    ? buildKustomization(kustomization, host)
    : readManifests(files, { recursive: isOn(args, 'recursive') }, host));
  const manifests = all.filter(({ object }) => matchesSelector(selector, object.metadata.labels));
  if (manifests.length > 0 || (verb === 'delete' && all.length > 0)) return manifests;
  throw new KplanError('no-objects', `no objects passed to ${verb} in ${kustomization ?? files.join(', ')}`, {
    hint:
      all.length > 0
        ? 'None matches the selector.'
        : 'From a folder, kubectl reads .yaml, .yml and .json files; add -R for subfolders.',
  });
}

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
  return recorded && recorded !== 'damaged' ? recorded : live && appliedBy(live, manager);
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
  const write = refusal ? ({ mechanism: 'refuse', problem: refusal } as const) : ({ mechanism: 'none' } as const);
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
