// The steps of one sync. Pure.
import { NAMESPACES } from '../../../cluster/well-known.js';
import { refused, type Intent, type Step } from '../../../intent/step.js';
import { hasGeneratedName, keyOf, refOf, withAnnotations, type KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { optionValue, PREFIX, syncOptionsOf } from '../model/kinds.js';
import { faultOfObject, type Placement } from '../model/project.js';
import { applicationSpecOf } from '../model/specs.js';
import type { Extra, Observation, Wanted } from './observe.js';
import { phasesOf } from './phases.js';
import { inWaves, SYNC_PHASES } from './waves.js';
import { hookStep, idleStep, methodOf, orphanStep, removalStep, writeStep, type Method } from './writes.js';

export interface SyncRequest extends Observation {
  readonly application: KubeObject;
  readonly placement: Placement;
  readonly outOfSync: ReadonlySet<Wanted>;
  /** Of the objects that could not be compared. */
  readonly faults: readonly Problem[];
  /** Only what is OutOfSync is applied, and no hook runs. */
  readonly heals: boolean;
  readonly prunes: boolean;
  /** The destination's namespace, where the sync is to create it. */
  readonly liveNamespace: KubeObject | null;
}

interface Sync extends Intent {
  /** The hooks that run if it fails. */
  readonly failureHooks: readonly Step[];
}

/** The sync options that say whether an object may be removed: by a sync, and with its Application. */
export type RemovalOption = 'Prune' | 'Delete';

/** The object's own value, or else the Application's. */
export function removalOption(
  name: RemovalOption,
  live: KubeObject | null,
  application: KubeObject,
): string | undefined {
  return optionValue([...syncOptionsOf(live), ...applicationSpecOf(application).syncPolicy.syncOptions], name);
}

/** Those that the merge takes out of the manifests. */
export function orphansAmong(extras: readonly Extra[]): Step[] {
  return extras.filter(({ wasExtra }) => !wasExtra).map(orphanStep);
}

export function syncOf(request: SyncRequest): Sync {
  const { application, objects, extras, outOfSync, heals, prunes } = request;
  const { syncOptions } = applicationSpecOf(application).syncPolicy;
  const method = methodOf(application, syncOptions);
  const skipsSynced = heals || syncOptions.includes('ApplyOutOfSyncOnly=true');
  const isPruned = ({ live }: Extra): boolean => prunes && removalOption('Prune', live, application) !== 'false';
  const hooks = hookSteps(heals ? [] : request.hooks, [...SYNC_PHASES, 'SyncFail'], method);
  const isOfFailure = ({ hook }: Step): boolean => hook?.event === 'SyncFail';
  const tasks = [
    ...objects.map((one) => (skipsSynced && !outOfSync.has(one) ? idleStep(one) : writeStep(one, method))),
    ...extras.filter(isPruned).map(removalStep),
    ...hooks.filter((step) => !isOfFailure(step)),
  ];
  const ordered = inWaves(tasks, syncOptions.includes('PruneLast=true'));
  const steps = [...namespaceSteps(request, method), ...ordered, ...hookRemovals(ordered)];
  return {
    steps: [...orphansAmong(extras.filter((one) => !isPruned(one))), ...withFaults(steps, request)],
    problems: request.problems,
    failureHooks: hooks.filter(isOfFailure),
  };
}

export function hookSteps(hooks: readonly Wanted[], phases: readonly string[], method: Method): Step[] {
  return hooks.flatMap((hook) =>
    phasesOf(hook.object)
      .filter((phase) => phases.includes(phase))
      .map((phase) => hookStep(hook, phase, method)),
  );
}

/** Once the whole sync has succeeded. */
function hookRemovals(steps: readonly Step[]): Step[] {
  return steps
    .filter(({ hook, ref }) => hook?.deletePolicies.includes('HookSucceeded') && !hasGeneratedName(ref))
    .map((step) => ({ ...removalStep(step), wave: Infinity, isBookkeeping: true }));
}

function namespaceSteps({ application, objects, liveNamespace }: SyncRequest, method: Method): Step[] {
  const { destination, syncPolicy } = applicationSpecOf(application);
  const { syncOptions, managedNamespaceMetadata: managed } = syncPolicy;
  const name = destination.namespace;
  const isInManifests = objects.some(({ ref }) => ref.kind === 'Namespace' && ref.name === name);
  if (!syncOptions.includes('CreateNamespace=true') || !name || isInManifests || (liveNamespace && !managed)) return [];
  const bare = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, ...managed } };
  const object = managed ? withAnnotations(bare, { [`${PREFIX}sync-options`]: 'ServerSideApply=true' }) : bare;
  const wanted = { ref: refOf(object), type: NAMESPACES, source: 'CreateNamespace=true', object, live: liveNamespace };
  const step = writeStep({ ...wanted, unknown: [], schema: undefined, isListed: false }, method);
  // Another Application may have created it by then.
  const decideOver: Step['decideOver'] = (live) => ({ write: live ? { mechanism: 'none' } : step.write });
  return [{ ...step, wave: 0, setUp: 'namespace', ...(!managed && { decideOver }) }];
}

/** What Argo CD finds before it sends anything, and then sends nothing for. */
function faultOf({ ref, type, hook, isBookkeeping }: Step, placement: Placement): Problem | undefined {
  if (!type || isBookkeeping) return undefined;
  const forbidden = faultOfObject(placement, ref);
  if (forbidden) return problemOf('project-forbids', forbidden, { object: ref, hint: 'Allow it in the AppProject.' });
  if (type.namespaced && !ref.namespace) {
    return problemOf('invalid-object', 'it names no namespace, and neither does the destination', {
      object: ref,
      hint: 'Give one of them a namespace.',
    });
  }
  if (hook || !hasGeneratedName(ref)) return undefined;
  return problemOf('invalid-object', 'only a hook may have a generateName', { object: ref, hint: 'Give it a name.' });
}

function withFaults(steps: readonly Step[], { placement, faults }: SyncRequest): readonly Step[] {
  const ofComparison = ({ ref }: Step): Problem | undefined =>
    faults.find(({ object }) => object && keyOf(object) === keyOf(ref));
  return stoppedBy(steps, (step) => ofComparison(step) ?? faultOf(step, placement));
}

/** If any step has a fault, those are refused and none is reached. */
export function stoppedBy(steps: readonly Step[], faultOfStep: (step: Step) => Problem | undefined): readonly Step[] {
  const faults = steps.map(faultOfStep);
  if (!faults.some(Boolean)) return steps;
  return steps.map((step, index) => {
    const fault = faults[index];
    if (step.orphan) return step;
    return { ...(fault ? refused(step, fault) : step), blocked: true };
  });
}

/** The steps before the first wave that needs a confirmation, and the rest. */
export function splitAtConfirmation(
  steps: readonly Step[],
  option: RemovalOption,
  application: KubeObject,
): [Step[], Step[]] {
  const first = steps.find(
    ({ write, live, isBookkeeping, blocked }) =>
      write.mechanism === 'delete' &&
      !isBookkeeping &&
      !blocked &&
      removalOption(option, live, application) === 'confirm',
  );
  const isHeld = ({ wave = 0, orphan }: Step): boolean => first !== undefined && !orphan && wave >= (first.wave ?? 0);
  return [steps.filter((step) => !isHeld(step)), steps.filter(isHeld)];
}
