// One prediction, turned into the masked parts of a plan.
import { explain } from '../compare/causes.js';
import { lastingDrift } from '../compare/drift.js';
import { effectsOf } from '../compare/effects.js';
import { fieldChanges, withUnknown, type Explain } from '../compare/fields.js';
import type { States } from '../compare/states.js';
import { surprises } from '../compare/surprises.js';
import type { Step } from '../intent/step.js';
import { managedFieldsOf, readOwners } from '../merge/ownership.js';
import { equal, getIn, omit } from '../objects/json.js';
import { contentOf, groupKindOf, withoutRecords, type KubeObject } from '../objects/object.js';
import { toPointer } from '../objects/path.js';
import { foldStringData } from '../objects/secret.js';
import type { Sides } from '../objects/sides.js';
import type { Change, FieldChange, Mode, Problem } from '../plan/types.js';
import { isRefused, type Prediction } from '../predict/prediction.js';
import type { RuledPair } from '../rules/rules.js';
import type { Masker } from '../secrets/mask.js';
import type { PlanOptions } from './options.js';
import { asSource } from './source-mode.js';
import { stampOf } from './stamp.js';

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

const NO_SIDES: Sides = { before: null, after: null };

function statesOf({ step, predicted, unknown }: Prediction, fromSources: boolean): States {
  const content = (object: KubeObject | null): KubeObject | null => object && contentOf(foldStringData(object));
  // A creation knows nothing of an object that is in its way.
  const live = step.write.mechanism === 'create' ? null : step.live;
  return {
    ref: step.ref,
    previous: content(step.previous),
    desired: content(step.desired),
    submitted: content(step.submitted),
    before: fromSources ? asSource(step.previous) : content(live),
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

export function findingOf(prediction: Prediction, masker: Masker, options: PlanOptions): Finding {
  const { action, outcome } = prediction;
  const { mode } = options;
  const states = statesOf(prediction, mode === 'source');
  const compared = comparisonOf(prediction, states, masker, options);

  const mergesWithLive = mode !== 'source' && action !== 'replace' && action !== 'orphan';
  const maySurprise = mergesWithLive && outcome !== 'rejected' && !prediction.includesRecovery && mode !== 'full';
  const explained = prediction.problems.flatMap(({ path }) => path ?? []);
  return {
    change: {
      ...changeOf(prediction, compared, masker),
      ...consequencesOf(prediction, states, mode),
      ...originOf(prediction),
      ...(!options.omitsStamps && stampOf(prediction)),
    },
    compared,
    drift: mergesWithLive ? driftOf(prediction, states, masker) : undefined,
    problems: maySurprise ? surprises(states, explained) : [],
  };
}

function comparisonOf(prediction: Prediction, states: States, masker: Masker, { mode, rules }: PlanOptions): Compared {
  const { step, action, evidence, unknown } = prediction;
  // Rules see unchanged objects too: to leave them out, and to know that they matched.
  const masked = action !== 'unchanged' || rules ? masker.sides(states) : NO_SIDES;
  const sides = { before: masked.before, after: withUnknown(masked.after, unknown) };

  const asEdit: Explain = ({ afterKeys = [] }) => ({
    cause: unknown.includes(toPointer(afterKeys)) ? 'unknown' : 'edit',
  });
  // What a tool does to an object as it lets go of it is in no manifest, but is the tool's doing.
  const isAllEdits = mode === 'source' || action === 'orphan';
  const fields = fieldChanges(sides, isAllEdits ? asEdit : (difference) => explain(difference, states));

  const managedFields = {
    before: states.managedFields,
    // An estimate keeps the live object's, which know nothing of what the tool adds.
    after: evidence === 'server' && !isRefused(prediction) ? managedFieldsOf(prediction.predicted) : [],
  };
  return { pair: { ref: step.ref, manager: step.manager, managedFields, ...sides }, fields };
}

function changeOf(prediction: Prediction, { pair, fields }: Compared, masker: Masker): Omit<Change, 'effects'> {
  const { step, action, outcome, evidence, unknown } = prediction;
  const name = step.ref.name || String(step.desired?.metadata.generateName ?? '');
  const summary = { ...step.ref, name, action, outcome, evidence };
  if (action === 'unchanged') return { ...summary, ...NO_SIDES, submitted: null, fields, unknown: [] };

  const shown = (object: KubeObject): KubeObject | null => {
    const bare = withoutRecords({ ...object, metadata: omit(object.metadata, ['managedFields']) });
    return withUnknown(masker.sides({ before: null, after: bare }).after, step.unknown ?? []);
  };
  const desired = step.desired && !equal(step.desired, step.submitted) ? shown(step.desired) : null;
  const submitted = step.submitted && shown(step.submitted);
  return {
    ...summary,
    before: pair.before,
    after: pair.after,
    submitted,
    ...(desired && { desired }),
    fields,
    unknown,
  };
}

function consequencesOf(
  { step, action, lostData }: Prediction,
  { before, after }: States,
  mode: Mode,
): Pick<Change, 'effects' | 'lostData' | 'deletedByHand'> {
  return {
    effects: effectsOf({ action, before, after, lostData }),
    ...(lostData && lostData.objects > 0 && { lostData }),
    ...(mode !== 'source' && action === 'create' && isDeletedByHand(step) && { deletedByHand: true }),
  };
}

function originOf({
  step: { release, unit, source },
  unverified,
}: Prediction): Pick<Change, 'unverified' | 'release' | 'unit' | 'source'> {
  return {
    ...(unverified && { unverified }),
    ...(release && { release }),
    ...(unit && { unit }),
    ...(source && { source }),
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
