// The parts for one cluster as one intent, with what can be told only once all of them are known. Pure.
import { denialOf, grantsAnew } from '../../../gitops/accounts.js';
import { UNPLANNED } from '../../../gitops/failure.js';
import { isClusterWide, withScopeDefinedBy } from '../../../gitops/new-kinds.js';
import { joinIntents } from '../../../intent/join.js';
import { missingKind } from '../../../intent/resolve.js';
import { isSent, refused, type Intent, type Step } from '../../../intent/step.js';
import { CRD } from '../../../merge/definitions.js';
import type { Manifest } from '../../../objects/manifests.js';
import { groupKindOf, groupOf, keyOf } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { definitionOf } from '../../../tools/helm/served-kinds.js';
import { lacksNamespace } from '../kustomization/steps.js';
import type { Unit } from '../model/scope.js';
import type { Part } from './order.js';

export function joinedParts(parts: readonly Part[]): Intent {
  const isInDoubt = parts.some(({ intent }) => intent.incomplete);
  const appliers = new Map(
    parts
      .filter(({ unit }) => isKustomization(unit))
      .flatMap(({ unit, intent }) =>
        intent.steps.filter(({ submitted, blocked }) => submitted && !blocked).map(({ ref }) => [keyOf(ref), unit]),
      ),
  );
  const changesRights = parts.some(({ intent }) => intent.steps.some(grantsAnew));
  const definitions = { all: [] as Manifest[], applied: [] as Manifest[] };
  const problems: Problem[] = [];

  const finished = (given: Step, unit: Unit): Step[] => {
    const isFollowed = groupOf(given.ref.apiVersion).endsWith('.fluxcd.io') && !unit.destination.isRemote;
    const step = { ...given, isFollowed, ...(isInDoubt && { preparedBy: UNPLANNED }) };
    const successor = appliers.get(keyOf(step.ref));
    if (step.submitted && groupKindOf(step.ref) === CRD) {
      const definition = { object: step.submitted, source: unit.id };
      definitions.all.push(definition);
      if (!step.blocked) definitions.applied.push(definition);
    }
    if (isKustomization(unit) && !step.submitted && successor && successor !== unit) {
      if (step.write.mechanism === 'delete' && !step.blocked) problems.push(moveWarning(step, successor));
      return [];
    }
    const denial = unit.denied?.get(keyOf(step.ref));
    const problem = denial && denialOf(step, denial, changesRights);
    if (problem && !changesRights) return [refused(step, problem)];
    if (problem) problems.push(problem);
    if (!isKustomization(unit) || step.type) return [step];
    return [withDefinedKind(step, step.blocked ? definitions.all : definitions.applied)];
  };
  const intents = parts.map(({ unit, intent }) => ({
    ...intent,
    steps: intent.steps.flatMap((step) => finished(step, unit)),
  }));
  return joinIntents([...intents, { steps: [], problems }]);
}

function isKustomization({ object }: Unit): boolean {
  return object.kind === 'Kustomization';
}

/** For an object of a kind that the cluster does not serve yet. */
function withDefinedKind(step: Step, definitions: readonly Manifest[]): Step {
  const { submitted, ref } = step;
  if (!submitted || !isSent(step)) return step;
  const definition = definitionOf({ object: submitted, source: '' }, definitions);
  if (!definition) return step.preparedBy ? step : refused(step, missingKind(ref));
  return ref.namespace || isClusterWide(definition)
    ? withScopeDefinedBy(definition, step)
    : refused(step, lacksNamespace(ref));
}

function moveWarning({ ref, unit }: Step, successor: Unit): Problem {
  return problemOf(
    'may-be-recreated',
    `it moves from ${unit} to ${successor.id}, and is deleted for a moment if the first of these runs first`,
    {
      object: ref,
      hint: 'Annotate it with kustomize.toolkit.fluxcd.io/prune: disabled, in a merge of its own, before you move it.',
    },
  );
}
