// What a sync sends for one object. Pure.
import type { TypeSchema } from '../../../cluster/cluster.js';
import type { Decision, Step } from '../../../intent/step.js';
import { satisfies } from '../../../objects/counterpart.js';
import { differences } from '../../../objects/differences.js';
import { equal, removeIn, setIn, stringAt } from '../../../objects/json.js';
import { contentOf, hasGeneratedName, LAST_APPLIED, type KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import { applyStep } from '../../../tools/kubectl/apply.js';
import { lastApplied, withLastApplied } from '../../../tools/kubectl/last-applied.js';
import { baseStep, decisionIn } from '../../../tools/kubectl/observe.js';
import { PREFIX, syncOptionsOf } from '../model/kinds.js';
import type { Extra, Wanted } from './observe.js';
import { deletePoliciesOf, waveOf } from './phases.js';

export const MANAGER = 'argocd-controller';
/** The names of Argo CD's programs, under which they write where they name no manager. */
export const ALLIED_MANAGERS = [
  'argocd-application-controller',
  'argocd-applicationset-controller',
  'argocd-server',
  'argocd',
];
const CLIENT_SIDE_MANAGER = 'kubectl-client-side-apply';

/** From the Application. */
export interface Method {
  readonly options: readonly string[];
  /** Whose fields a server-side apply takes over first, if anyone's. */
  readonly migrates: string | undefined;
}

export function methodOf({ metadata }: KubeObject, options: readonly string[]): Method {
  const manager = metadata.annotations?.[`${PREFIX}client-side-apply-migration-manager`] ?? CLIENT_SIDE_MANAGER;
  return { options, migrates: options.includes('ClientSideApplyMigration=false') ? undefined : manager };
}

/** For an object that no sync touches. */
export function idleStep(wanted: Wanted): Step {
  const step = baseStep({ ...wanted, refusal: undefined }, MANAGER);
  // With no record to compare with, the causes of changes come from field ownership instead.
  const previous = lastApplied(wanted.live) ? step.previous : null;
  return { ...step, previous, alliedManagers: ALLIED_MANAGERS, isLeftAlone: true };
}

export function writeStep(wanted: Wanted, method: Method): Step {
  const { live, schema, unknown, isListed } = wanted;
  const decideOver = (found: KubeObject | null, published: TypeSchema | undefined): Decision =>
    decisionOn({ ...wanted, live: found, schema: published }, method);
  const { isLeftAlone, ...step } = idleStep(wanted);
  return {
    ...step,
    ...decideOver(live, schema),
    decideOver,
    ...(unknown.length > 0 && { unknown }),
    ...(isListed && { isExpectedLive: true }),
  };
}

function decisionOn(wanted: Wanted, { options, migrates }: Method): Decision {
  const { ref, object, live, schema } = wanted;
  const own = syncOptionsOf(object);
  const ofEither = [...own, ...syncOptionsOf(live)];
  const force = ofEither.includes('Force=true');
  if ([...options, ...ofEither].includes('Replace=true')) return replacement(wanted, force);

  const serverSide = [...options, ...own].includes('ServerSideApply=true') && !own.includes('ServerSideApply=false');
  if (serverSide && force) {
    const details = { object: ref, hint: 'Remove Force=true, or add Replace=true.' };
    const problem = problemOf('incompatible-flags', 'Force=true cannot be used with a server-side apply', details);
    return { write: { mechanism: 'refuse', problem } };
  }
  const fieldValidation = [...options, ...own].includes('Validate=false') ? 'Ignore' : 'Strict';
  const kubectl = { serverSide, manager: MANAGER, forceConflicts: true, force, fieldValidation } as const;
  const decision = {
    ...decisionIn(applyStep({ ...wanted, refusal: undefined }, object, kubectl, schema)),
    fieldValidation,
  } as const;
  const { write } = decision;
  if (write.mechanism === 'apply' && live && migrates) {
    return { ...decision, write: { mechanism: 'apply', force: true, adopts: [migrates, ...(write.adopts ?? [])] } };
  }
  return !serverSide && isBoundAnew(object, live) ? { ...decision, write: { mechanism: 'recreate' } } : decision;
}

function replacement({ object, live, ref }: Wanted, force: boolean): Decision {
  const submitted = object.metadata.annotations?.[LAST_APPLIED] === undefined ? object : withLastApplied(object);
  const recreates = force && !['Namespace', 'CustomResourceDefinition'].includes(ref.kind);
  const mechanism = recreates ? 'recreate' : 'replace';
  return {
    write: { mechanism: live ? mechanism : 'create' },
    submitted,
    fieldValidation: 'Ignore',
    recreateIfInvalid: undefined,
  };
}

/** `kubectl auth reconcile` comes first, and recreates a binding whose role changes. */
function isBoundAnew(object: KubeObject, live: KubeObject | null): boolean {
  const roleOf = (binding: KubeObject): string[] =>
    ['kind', 'name'].map((key) => stringAt(binding, 'roleRef', key) ?? '');
  const isProtected = live?.metadata.annotations?.['rbac.authorization.kubernetes.io/autoupdate'] === 'false';
  return (
    object.apiVersion === 'rbac.authorization.k8s.io/v1' &&
    !!live &&
    !isProtected &&
    !equal(roleOf(object), roleOf(live))
  );
}

export function hookStep(wanted: Wanted, phase: string, method: Method): Step {
  const { ref, object, live, isListed } = wanted;
  const hook = { ...ref, event: phase, weight: waveOf(object), deletePolicies: deletePoliciesOf(object) };
  const step = writeStep(wanted, method);
  const decideOver = (found: KubeObject | null, schema: TypeSchema | undefined): Decision => {
    const isFresh = hasGeneratedName(ref) || (found !== null && hook.deletePolicies.includes('BeforeHookCreation'));
    if (!isFresh) return decisionOn({ ...wanted, live: found, schema }, method);
    return { write: { mechanism: found ? 'recreate' : 'create' }, submitted: object };
  };
  const previous = recordOfHook(wanted);
  const hasRun = isListed || live !== null || hasGeneratedName(ref);
  // One that is deleted once it has run leaves no trace.
  const leavesNoTrace = hook.deletePolicies.includes('HookSucceeded');
  return {
    ...step,
    ...decideOver(live, wanted.schema),
    decideOver,
    hook,
    previous,
    lacksRecord: !previous && (hasRun || leavesNoTrace),
  };
}

/** As the last sync applied it, less the finalizer that Argo CD adds. */
export function recordOfHook(wanted: Wanted): KubeObject | null {
  const { object } = wanted;
  const { previous } = baseStep({ ...wanted, refusal: undefined }, MANAGER);
  if (!previous) return null;
  const record = object.metadata.finalizers ? previous : removeIn(previous, ['metadata', 'finalizers']);
  // After a server-side apply, the record is in the server's spelling: 1536Mi for 1.5Gi, and no empty field.
  return satisfies(wanted.live, contentOf(object)) && satisfies(object, contentOf(record))
    ? object
    : withSpellingOf(object, record);
}

function withSpellingOf(manifest: KubeObject, record: KubeObject): KubeObject {
  return differences(record, manifest).reduce((result, { before, after, beforeKeys }) => {
    const isSame = beforeKeys && after !== undefined && satisfies(before, after) && satisfies(after, before);
    return isSame ? setIn(result, beforeKeys, after) : result;
  }, record);
}

export function removalStep({ ref, type, live }: Pick<Wanted, 'ref' | 'type' | 'live'>): Step {
  const states = { previous: null, desired: null, submitted: null };
  return { ref, type, live, ...states, write: { mechanism: 'delete' }, manager: MANAGER, onFailure: 'continue' };
}

/** For an object that leaves the Application, and stays in the cluster. */
export function orphanStep(extra: Extra): Step {
  return { ...removalStep(extra), write: { mechanism: 'none' }, orphan: true };
}
