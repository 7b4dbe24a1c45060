// One prediction, turned into the masked parts of a plan.
import { explain } from '../compare/causes.js';
import { lastingDrift } from '../compare/drift.js';
import { effectsOf } from '../compare/effects.js';
import { fieldChanges, withUnknown } from '../compare/fields.js';
import type { States } from '../compare/states.js';
import { surprises } from '../compare/surprises.js';
import type { Step } from '../intent/step.js';
import { managedFieldsOf, readOwners } from '../merge/ownership.js';
import { equal, getIn, omit } from '../objects/json.js';
import { contentOf, groupKindOf, withoutRecords, type KubeObject } from '../objects/object.js';
import { foldStringData } from '../objects/secret.js';
import type { Change, FieldChange, Problem } from '../plan/types.js';
import { isRefused, type Prediction } from '../predict/prediction.js';
import type { RuledPair } from '../rules/rules.js';
import type { Masker } from '../secrets/mask.js';
import type { PlanOptions } from './options.js';
import { asSource } from './source-mode.js';

/** Two masked states and how they differ, before any rule has run. */
export interface Compared {
  readonly pair: RuledPair;
  readonly fields: readonly FieldChange[];
}

export interface Finding {
  /** Its states are those of `compared`. */
  readonly change: Change;
  readonly compared: Compared;
  /** From the live object without its lasting drift, to the live object. */
  readonly drift: Compared | undefined;
  readonly problems: readonly Problem[];
}

function statesOf({ step, predicted, unknown }: Prediction, fromSources: boolean): States {
  const content = (object: KubeObject | null): KubeObject | null => object && contentOf(foldStringData(object));
  return {
    ref: step.ref,
    previous: content(step.previous),
    desired: content(step.desired),
    submitted: content(step.submitted),
    before: fromSources ? asSource(step.previous) : step.write.mechanism === 'create' ? null : content(step.live),
    after: fromSources ? asSource(predicted) : content(predicted),
    managedFields: fromSources ? [] : managedFieldsOf(step.live),
    manager: step.manager,
    alliedManagers: step.alliedManagers ?? [],
    isFoundInPlace: step.setUp !== undefined || isOthersNamespace(step),
    unknown,
  };
}

/** A namespace is often made and labelled before its first deploy. */
function isOthersNamespace({ ref, previous, live, manager }: Step): boolean {
  const hasWritten = (): boolean => readOwners(managedFieldsOf(live)).some((owner) => owner.manager === manager);
  return groupKindOf(ref) === 'Namespace' && !previous && !hasWritten();
}

function isDeletedByHand({ isExpectedLive, live, previous }: Step): boolean {
  const removesItself = getIn(previous, ['spec', 'ttlSecondsAfterFinished']) !== undefined;
  return isExpectedLive === true && !live && !removesItself;
}

export function findingOf(prediction: Prediction, masker: Masker, { mode, rules }: PlanOptions): Finding {
  const { step, action, outcome, evidence, unverified, unknown, lostData } = prediction;
  const fromSources = mode === 'source';
  const states = statesOf(prediction, fromSources);
  const isShown = action !== 'unchanged';
  // Rules see unchanged objects too: to leave them out, and to know that they matched.
  const masked = isShown || rules ? masker.sides(states) : { before: null, after: null };
  const sides = { before: masked.before, after: withUnknown(masked.after, unknown) };
  const isUnknown = (keys: readonly unknown[] = []): boolean => unknown.includes(`/${keys.join('/')}`);
  const fields = fieldChanges(sides, (difference) =>
    // What a tool does to an object as it lets go of it is in no manifest, but is the tool's doing.
    fromSources || action === 'orphan'
      ? { cause: isUnknown(difference.afterKeys) ? 'unknown' : 'edit' }
      : explain(difference, states),
  );
  const managedFields = {
    before: states.managedFields,
    // An estimate keeps the live object's, which know nothing of what the tool adds.
    after: evidence === 'server' && !isRefused(prediction) ? managedFieldsOf(prediction.predicted) : [],
  };
  const pair = { ref: step.ref, manager: step.manager, managedFields, ...sides };

  const sent = (object: KubeObject | null): KubeObject | null => {
    const bare = object && withoutRecords({ ...object, metadata: omit(object.metadata, ['managedFields']) });
    return isShown && bare ? withUnknown(masker.sides({ before: null, after: bare }).after, step.unknown ?? []) : null;
  };
  const desired = isShown && !equal(step.desired, step.submitted) ? sent(step.desired) : null;
  const change: Change = {
    ...step.ref,
    name: step.ref.name || String(step.desired?.metadata.generateName ?? ''),
    action,
    outcome,
    evidence,
    ...(isShown ? sides : { before: null, after: null }),
    submitted: sent(step.submitted),
    ...(desired && { desired }),
    fields,
    unknown: isShown ? unknown : [],
    effects: effectsOf({ action, before: states.before, after: states.after, lostData }),
    ...(lostData && lostData.objects > 0 && { lostData }),
    ...(!fromSources && action === 'create' && isDeletedByHand(step) && { deletedByHand: true }),
    ...(unverified && { unverified }),
    ...(step.release && { release: step.release }),
    ...(step.source && { source: step.source }),
  };

  const isMerge = !fromSources && action !== 'replace' && action !== 'orphan';
  const explained = prediction.problems.flatMap(({ path }) => path ?? []);
  const problems = isMerge && outcome !== 'rejected' && mode !== 'full' ? surprises(states, explained) : [];
  return {
    change,
    compared: { pair, fields },
    drift: isMerge ? driftOf(prediction, states, masker) : undefined,
    problems,
  };
}

function driftOf({ intended }: Prediction, states: States, masker: Masker): Compared | undefined {
  const drift = lastingDrift(states, intended && contentOf(intended));
  if (!drift) return undefined;
  const sides = masker.sides({ before: drift.undrifted, after: states.before });
  const managedFields = { before: states.managedFields, after: states.managedFields };
  return {
    pair: { ref: states.ref, manager: states.manager, managedFields, ...sides },
    fields: fieldChanges(sides, ({ afterKeys }) => ({ cause: 'unknown', manager: drift.managerAt(afterKeys) })),
  };
}
