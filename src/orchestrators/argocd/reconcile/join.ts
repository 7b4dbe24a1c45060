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

/** What the parts for one cluster say when they are taken together. */
interface Whole extends Joining {
  /** One of them could not be planned, and may bring what another lacks. */
  readonly isInDoubt: boolean;
  readonly changesRights: boolean;
  /** The unit that applies each object, by the object's key. */
  readonly appliers: ReadonlyMap<string, Unit>;
  /** The keys of the objects that some unit prunes or lets go of. */
  readonly leaving: ReadonlySet<string>;
  readonly definitions: ReadonlyMap<Part, readonly Manifest[]>;
}

export function joinedParts(given: readonly Part[], joining: Joining, scope: Scope): Intent {
  const parts = inOrder(given);
  const deployed = parts.flatMap(({ unit, intent }) => intent.steps.filter(isDeployed).map((step) => ({ step, unit })));
  const applied = deployed.filter(({ step }) => isSent(step) && !step.blocked);
  const definitionsOf = ({ intent }: Part): Manifest[] => definitionsIn(intent.steps.filter(({ blocked }) => !blocked));
  const whole: Whole = {
    ...joining,
    isInDoubt: parts.some(({ intent }) => intent.incomplete),
    changesRights: parts.some(({ intent }) => intent.steps.some(grantsAnew)),
    appliers: new Map(applied.map(({ step, unit }) => [keyOf(step.ref), unit])),
    leaving: new Set(deployed.flatMap(({ step }) => (step.submitted ? [] : [keyOf(step.ref)]))),
    definitions: new Map(parts.map((part) => [part, definitionsOf(part)])),
  };
  return joinIntents(parts.map((part) => finished(part, whole, scope)));
}

function finished(part: Part, whole: Whole, scope: Scope): Intent {
  const { unit, intent } = part;
  const { earlierDefinitions, definitions, isInDoubt, leaving, failing } = whole;
  const { steps: own, warnings } = ownStepsOf(part, whole);
  const sharing = new Map(own.flatMap((step) => (leaving.has(keyOf(step.ref)) ? [] : sharingOf(step, unit, scope))));
  const sharingWarnings = [...sharing.values()].filter((problem) => !isError(problem));

  const available = definitionsInTimeFor(own, whole);
  const faultOf = (step: Step): Problem | undefined => {
    const shared = sharing.get(step);
    if (shared && isError(shared)) return shared;
    if (!lacksKind(step) || isInDoubt || definitionFor(step, available)) return undefined;
    return skipsDryRun(step, unit) ? undefined : missingKind(step.ref);
  };
  const checked = stoppedBy(own, faultOf);
  const hasBegun = checked.some(({ blocked, orphan }) => !blocked && !orphan);
  const failureHooks = failing.has(unit.id) && hasBegun ? (unit.ifFailing ?? []) : [];

  const allDefinitions = [...earlierDefinitions, ...[...definitions.values()].flat()];
  const steps = [...checked, ...failureHooks].map((step): Step => ({
    ...withKind(step, allDefinitions),
    ...(isInDoubt && { preparedBy: UNPLANNED }),
    unit: unit.id,
    isFollowed: isArgoKind(step.ref) && unit.destination === scope.home,
  }));
  return { ...intent, steps, problems: [...(intent.problems ?? []), ...warnings, ...sharingWarnings] };
}

/** The part's steps, less those for objects that another unit takes over, and refused where its account lacks the right. */
function ownStepsOf(
  { unit, intent }: Part,
  { appliers, changesRights }: Whole,
): { steps: Step[]; warnings: Problem[] } {
  const warnings: Problem[] = [];
  const isTakenOver = (step: Step): boolean => {
    const successor = appliers.get(keyOf(step.ref));
    if (!isDeployed(step) || !successor || successor === unit) return false;
    if (step.submitted) return step.isLeftAlone === true;
    // A deleted Application's objects go at once, while the new one has yet to render its own.
    if (unit.isRemoved && !step.orphan && unit.object.kind === 'Application') return false;
    if (!step.orphan && !step.blocked) warnings.push(moveWarning(step, unit, successor));
    return true;
  };
  const withRights = (step: Step): Step => {
    const denial = unit.denied?.get(keyOf(step.ref));
    const problem = denial && denialOf(step, denial, changesRights);
    if (!problem) return step;
    if (isError(problem)) return refused(step, problem);
    warnings.push(problem);
    return step;
  };
  const kept = intent.steps.filter((step) => !isTakenOver(step));
  return { steps: kept.map(outlastingDeletion).map(withRights), warnings };
}

/** A child's definitions come too late for its parent, whose sync would have to create the child first. */
function definitionsInTimeFor(steps: readonly Step[], { earlierDefinitions, definitions }: Whole): Manifest[] {
  const created = new Set(steps.filter(({ live }) => !live).map(({ ref }) => describeRef(ref)));
  const ofOthers = [...definitions].flatMap(([{ unit }, found]) => (created.has(unit.id) ? [] : found));
  return [...earlierDefinitions, ...ofOthers];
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
