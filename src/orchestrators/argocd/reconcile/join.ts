// The parts for one cluster as one intent, with what can be told only once all of them are known. Pure.
import { denialOf, grantsAnew } from '../../../gitops/accounts.js';
import { UNPLANNED } from '../../../gitops/failure.js';
import { withScopeDefinedBy } from '../../../gitops/new-kinds.js';
import { definitionsIn, joinIntents } from '../../../intent/join.js';
import { missingKind } from '../../../intent/resolve.js';
import { isDeployed, isSent, refused, type Intent, type Step } from '../../../intent/step.js';
import type { Manifest } from '../../../objects/manifests.js';
import { describeRef, isTerminating, keyOf } from '../../../objects/object.js';
import { isError, problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { definitionOf } from '../../../tools/helm/served-kinds.js';
import { isArgoKind, syncOptionsOf } from '../model/kinds.js';
import type { Scope, Unit } from '../model/scope.js';
import { applicationSpecOf } from '../model/specs.js';
import { instanceOf, ownerOf } from '../model/tracking.js';
import { stoppedBy } from '../sync/sync.js';
import { inOrder, type Part } from './order.js';

interface Joining {
  /** Those that the merge itself has applied, for the parts that wait. */
  readonly earlierDefinitions: readonly Manifest[];
  /** The ids of the units whose sync is known to fail. */
  readonly failing: ReadonlySet<string>;
}

export function joinedParts(given: readonly Part[], { earlierDefinitions, failing }: Joining, scope: Scope): Intent {
  const parts = inOrder(given);
  const isInDoubt = parts.some(({ intent }) => intent.incomplete);
  const changesRights = parts.some(({ intent }) => intent.steps.some(grantsAnew));
  const holders = (isIt: (step: Step) => boolean): Map<string, Unit> =>
    new Map(parts.flatMap(({ unit, intent }) => intent.steps.filter(isIt).map(({ ref }) => [keyOf(ref), unit])));
  const appliers = holders((step) => isDeployed(step) && isSent(step) && !step.blocked);
  const leavers = holders((step) => isDeployed(step) && !step.submitted);
  const definitions = new Map(
    parts.map((part) => [part, definitionsIn(part.intent.steps.filter(({ blocked }) => !blocked))]),
  );

  const finished = (part: Part): Intent => {
    const { unit, intent } = part;
    const problems = [...(intent.problems ?? [])];
    const isTakenOver = (step: Step): boolean => {
      const successor = appliers.get(keyOf(step.ref));
      if (!isDeployed(step) || !successor || successor === unit) return false;
      if (step.submitted) return step.isLeftAlone === true;
      // A deleted Application's objects go at once, while the new one has yet to render its own.
      if (unit.isRemoved && !step.orphan && unit.object.kind === 'Application') return false;
      if (!step.orphan && !step.blocked) problems.push(moveWarning(step, unit, successor));
      return true;
    };
    const withRights = (step: Step): Step => {
      const denial = unit.denied?.get(keyOf(step.ref));
      const problem = denial && denialOf(step, denial, changesRights);
      if (problem && !isError(problem)) problems.push(problem);
      return problem && isError(problem) ? refused(step, problem) : step;
    };
    const own = intent.steps
      .filter((step) => !isTakenOver(step))
      .map(outlastingDeletion)
      .map(withRights);
    const sharing = new Map(own.flatMap((step) => (leavers.has(keyOf(step.ref)) ? [] : sharingOf(step, unit, scope))));
    problems.push(...[...sharing.values()].filter((problem) => !isError(problem)));

    // A child's definitions come too late for its parent, whose sync would have to create it first.
    const children = new Set(own.filter(({ live }) => !live).map(({ ref }) => describeRef(ref)));
    const available = [...definitions].flatMap(([other, found]) => (children.has(other.unit.id) ? [] : found));
    const all = [...earlierDefinitions, ...[...definitions.values()].flat()];
    const faultOf = (step: Step): Problem | undefined => {
      const shared = sharing.get(step);
      if (shared && isError(shared)) return shared;
      const isDefined = definitionFor(step, [...earlierDefinitions, ...available]) !== undefined;
      return lacksKind(step) && !isDefined && !isInDoubt && !skipsDryRun(step, unit)
        ? missingKind(step.ref)
        : undefined;
    };
    const checked = stoppedBy(own, faultOf);
    const hasBegun = checked.some(({ blocked, orphan }) => !blocked && !orphan);
    const steps = [...checked, ...(failing.has(unit.id) && hasBegun ? (unit.ifFailing ?? []) : [])].map(
      (step): Step => ({
        ...withKind(step, all),
        ...(isInDoubt && { preparedBy: UNPLANNED }),
        unit: unit.id,
        isFollowed: isArgoKind(step.ref) && unit.destination === scope.home,
      }),
    );
    return { ...intent, steps, problems };
  };
  return joinIntents(parts.map(finished));
}

/** Argo CD tries again, so it makes an object anew once a finalizer has let the deleted one go. */
function outlastingDeletion(step: Step): Step {
  const { decideOver, live: before } = step;
  if (!decideOver || !before || isTerminating(before)) return step;
  return {
    ...step,
    decideOver(live, schema) {
      if (!live || !isTerminating(live)) return decideOver(live, schema);
      const anew = decideOver(null, schema);
      return { ...anew, write: { mechanism: 'recreate', byApply: anew.write.mechanism === 'apply' } };
    },
  };
}

function lacksKind(step: Step): boolean {
  return !step.type && isSent(step);
}

function definitionFor({ submitted }: Step, definitions: readonly Manifest[]): Manifest | undefined {
  return submitted ? definitionOf({ object: submitted, source: '' }, definitions) : undefined;
}

function skipsDryRun({ submitted }: Step, { object }: Unit): boolean {
  const options = [...syncOptionsOf(submitted), ...applicationSpecOf(object).syncPolicy.syncOptions];
  return options.includes('SkipDryRunOnMissingResource=true');
}

/** One that nothing here defines has skipped the dry run, which is meant for kinds that a controller makes. */
function withKind(step: Step, definitions: readonly Manifest[]): Step {
  if (!lacksKind(step)) return step;
  const definition = definitionFor(step, definitions);
  return definition ? withScopeDefinedBy(definition, step) : { ...step, preparedBy: 'a controller' };
}

function sharingOf(step: Step, { object }: Unit, { settings }: Scope): [Step, Problem][] {
  const owner = ownerOf(step.live, settings.tracking);
  const isSynced = object.kind === 'Application' && isDeployed(step) && isSent(step);
  if (!isSynced || !owner || owner === instanceOf(object, settings)) return [];
  const fails = applicationSpecOf(object).syncPolicy.syncOptions.includes('FailOnSharedResource=true');
  const message = `it belongs to the Application ${owner}, and ${object.metadata.name} ${fails ? 'refuses to take' : 'takes'} it`;
  const details = { object: step.ref, hint: 'Keep it in the manifests of only one.' };
  return [[step, problemOf(fails ? 'ownership' : 'shared-object', message, details)]];
}

function moveWarning({ ref }: Step, from: Unit, to: Unit): Problem {
  const message = `it moves from ${from.id} to ${to.id}, and is deleted for a moment if the first of these runs first`;
  const hint =
    'Annotate it with argocd.argoproj.io/sync-options: Prune=false, in a merge of its own, before you move it.';
  return problemOf('may-be-recreated', message, { object: ref, hint });
}
