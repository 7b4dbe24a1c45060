// Verdicts from other requests than the step's own, where that one would not meet what the real one will.
import type { DryRunResult, Status } from '../cluster/cluster.js';
import { namespaceRef } from '../cluster/well-known.js';
import { isAside, type Step } from '../intent/step.js';
import { withoutLapsed } from '../merge/defaults.js';
import { managedFieldsOf } from '../merge/ownership.js';
import { omit } from '../objects/json.js';
import { groupKindOf, hasSameContent, withMetadata, type KubeObject } from '../objects/object.js';
import { withFreedPorts } from './allocations.js';
import { accepted, refused, unverified } from './answers.js';
import { estimateIn, schemaFor, type StepContext } from './context.js';
import { estimate, mergedLocally } from './estimate.js';
import { isRefused, withProblems, type Verdict } from './prediction.js';
import { isDenial, isMalformed, lacksNamespace } from './refusals.js';
import { dryRunSubstitute, ownRequest, type Sendable } from './requests.js';
import { withoutPicked } from './unknown.js';
import { localProblems } from './validation/local-problems.js';
import { lasting } from './written.js';

const SUBSTITUTE_NAMESPACE = 'default';
const OLD_OBJECT_STANDS = 'it cannot be dry-run while the old object stands';
const WRITTEN_BEFORE = 'an earlier step writes it too, and dry runs do not build on one another';

export async function lacksComingNamespace(step: Step, status: Status, { view }: StepContext): Promise<boolean> {
  if (!lacksNamespace(status)) return false;
  const namespace = await view.written(namespaceRef(step.ref.namespace ?? ''));
  return namespace !== undefined && lasting(namespace) !== null;
}

export async function inSubstituteNamespace(step: Sendable, context: StepContext): Promise<Verdict> {
  const reason = `its namespace comes with this command, so it was checked in "${SUBSTITUTE_NAMESPACE}"`;
  const ask = (rename: boolean): Promise<DryRunResult> =>
    withFreedPorts(step, context, (sent) =>
      dryRunSubstitute(sent, { namespace: SUBSTITUTE_NAMESPACE, rename }, context.cluster),
    );
  const first = await ask(false);
  // An object of that name may be there already, and must not colour the answer.
  const metNamesake = first.accepted
    ? Boolean(first.object.metadata.resourceVersion)
    : [409, 422].includes(first.status.code);
  const result = metNamesake ? await ask(true) : first;
  if (result.accepted) return { ...accepted(step, result), unverified: reason };
  if (!isMalformed(result.status)) return unverified(step, 'its namespace comes with this command', context);
  return { ...(await refused(step, result.status, context)), evidence: 'emulated' };
}

/** A creation that the server cannot take yet: `stored` has the name, or another Service a port. */
export async function createAsSubstitute(
  step: Sendable,
  stored: KubeObject | null,
  context: StepContext,
): Promise<Verdict> {
  const ask = (sent: Sendable, rename: boolean): Promise<DryRunResult> =>
    withFreedPorts(sent, context, (freed) => dryRunSubstitute(freed, { rename }, context.cluster), stored);
  // Admission comes before storage. So where the real name is refused only for being taken, admission has let it pass.
  const [result, underRealName] = await Promise.all([
    ask(step, stored !== null),
    stored && ask({ ...step, write: { mechanism: 'create' } }, false),
  ]);
  const status = underRealName?.accepted === false ? underRealName.status : undefined;
  if (status && isDenial(status)) return refused(step, status, context);
  if (result.accepted) return accepted(step, result);
  if (await lacksComingNamespace(step, result.status, context)) return inSubstituteNamespace(step, context);
  // Nothing of a hook is shown that an estimate could get wrong.
  if (status?.reason === 'AlreadyExists' && isAside(step)) return estimateIn(step, context);
  const isInTheWay = status?.reason === 'AlreadyExists' || /already exists|exceeded quota/.test(result.status.message);
  return stored && isInTheWay ? unverified(step, OLD_OBJECT_STANDS, context) : refused(step, result.status, context);
}

/**
 * Merges locally, and has the server default, validate and admit the result: as a replacement of `stored`, or without
 * one as a creation. Whether it may follow from the step's live object is checked locally.
 */
export async function updateAsWhole(step: Sendable, stored: KubeObject | null, context: StepContext): Promise<Verdict> {
  const schema = await schemaFor(step, context);
  const merged = mergedLocally(step, schema);
  const estimated = estimate(step, schema);
  const { predicted } = estimated;
  if (!merged || !predicted || !step.live || hasSameContent(step.live, merged)) return estimated;
  if (isRefused(withProblems(estimated, localProblems(step, predicted, schema)))) return estimated;

  const submitted = withoutPicked(omit(withoutLapsed(merged, step.live), ['status']), context.earlier?.unknown ?? []);
  const whole = { ...step, fieldValidation: undefined, submitted };
  const verdict = stored ? await replace(whole, stored, context) : await createWhole(whole, context);
  const isAboutTransition = verdict.problems.some(({ code }) => code === 'immutable-field');
  if (isAboutTransition) return { ...estimated, unverified: WRITTEN_BEFORE };
  if (isRefused(verdict) || verdict.evidence === 'local' || !verdict.predicted) return { ...verdict, predicted };
  // The server has noted a write that the tool will not make.
  const owned = withMetadata(verdict.predicted, { managedFields: managedFieldsOf(step.live) });
  return { ...verdict, predicted: owned };
}

async function replace(
  step: Sendable & { readonly submitted: KubeObject },
  stored: KubeObject,
  context: StepContext,
): Promise<Verdict> {
  const whole: Sendable = {
    ...step,
    submitted: {
      ...step.submitted,
      metadata: omit(step.submitted.metadata, ['managedFields', 'resourceVersion', 'deletionTimestamp']),
    },
    live: stored,
    write: { mechanism: 'replace' },
  };
  const result = await withFreedPorts(whole, context, (sent) => context.cluster.dryRun(ownRequest(sent)));
  return result.accepted ? accepted(step, result) : refused(whole, result.status, context);
}

function createWhole(step: Sendable, context: StepContext): Promise<Verdict> {
  const creation: Sendable = { ...step, live: null, write: { mechanism: 'create' } };
  // A Job's selector holds the uid that the first creation will pick.
  if (groupKindOf(step.ref) === 'Job.batch') return unverified(creation, WRITTEN_BEFORE, context);
  return createAsSubstitute(creation, context.earlier?.stored ?? null, context);
}
