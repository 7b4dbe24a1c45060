// What must exist for an object to be written. A dry run finds it there, though an earlier step takes it away.
import { namespaceRef } from '../cluster/well-known.js';
import { missingKind } from '../intent/resolve.js';
import { isSent, type Step } from '../intent/step.js';
import { CRD, schemaIn } from '../merge/definitions.js';
import { stringAt } from '../objects/json.js';
import { describeRef, groupKindOf, type Ref } from '../objects/object.js';
import { asWarning, problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { asRecreation } from './answers.js';
import { definitionWritten, isCreation } from './context.js';
import { doubted, isRefused, unconfirmed, withProblems, type Judged } from './prediction.js';
import type { View } from './view.js';
import { lasting } from './written.js';

/** Admission refuses a Pod that names one of these, unless it exists. */
const NAMED_BY_PODS = [
  { field: 'priorityClassName', apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' },
  { field: 'runtimeClassName', apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass' },
];

export async function withNeeds(judged: Judged, view: View): Promise<Judged> {
  const { step } = judged;
  if (!isSent(step)) return judged;
  const refusals = await lostKind(step, view);
  if (isCreation(judged)) refusals.push(...(await lostByCreation(step, view)));
  if (refusals.length === 0) return isRefused(judged) ? judged : withDoubts(judged, view);
  // The server may have missed the same object, and cannot say why.
  const others = judged.problems.filter(({ code }) => !refusals.some((refusal) => refusal.code === code));
  const verdict = { ...judged, problems: [...refusals, ...others] };
  return judged.recreated ? asRecreation(step, verdict) : verdict;
}

/** A kind or a namespace that is missing now may be there once a program that kplan does not run has done its work. */
export async function asPrepared(judged: Judged, view: View): Promise<Judged> {
  const { preparedBy, type, ref } = judged.step;
  if (preparedBy === undefined || !isSent(judged.step)) return judged;
  const reason = `${preparedBy} may make what it needs`;
  if (!type && !(await definitionWritten(ref, view))) {
    return { ...withProblems(judged, [asWarning(missingKind(ref))]), unverified: reason };
  }
  const isLack = ({ code }: Problem): boolean => code === 'missing-namespace';
  return judged.problems.some(isLack) ? doubted(judged, reason, isLack) : judged;
}

async function isDeleted(ref: Ref, view: View): Promise<boolean> {
  const written = await view.written(ref);
  return written !== undefined && !lasting(written);
}

function gone(ref: Ref): string {
  return `it needs ${describeRef(ref)}, which this command will have deleted by then`;
}

async function lostKind({ ref }: Step, view: View): Promise<Problem[]> {
  const definition = await definitionWritten(ref, view);
  if (!definition || !schemaIn(definition.stored, ref.apiVersion) || schemaIn(lasting(definition), ref.apiVersion)) {
    return [];
  }
  const message = `after this command's change to ${describeRef(definition.ref)}, ${ref.apiVersion} is no longer served`;
  return [problemOf('missing-kind', message, { object: ref, hint: 'Use a version that the definition serves.' })];
}

async function lostByCreation({ ref, submitted }: Step, view: View): Promise<Problem[]> {
  const details = { object: ref, hint: 'Keep that object for longer, or do without it.' };
  const namespace = namespaceRef(ref.namespace ?? '');
  if (ref.namespace && (await isDeleted(namespace, view))) {
    return [problemOf('missing-namespace', gone(namespace), details)];
  }
  if (groupKindOf(ref) !== 'Pod') return [];
  const problems = NAMED_BY_PODS.map(async ({ field, apiVersion, kind }) => {
    const needed = { apiVersion, kind, name: stringAt(submitted, 'spec', field) ?? '' };
    return (await isDeleted(needed, view)) ? [problemOf('admission-denied', gone(needed), details)] : [];
  });
  return (await Promise.all(problems)).flat();
}

/** A namespace or a definition takes a while to go, and a server need not check that a Pod's service account exists. */
async function withDoubts(judged: Judged, view: View): Promise<Judged> {
  const { ref, submitted } = judged.step;
  const kind = groupKindOf(ref);
  const slowToGo = kind === 'Namespace' || kind === CRD;
  const isAnew = judged.recreated ?? (await view.written(ref))?.stored;
  if (slowToGo && isCreation(judged) && isAnew) return unconfirmed(judged, 'the old one may not have gone by then');
  if (kind !== 'Pod' || !isCreation(judged)) return judged;
  const name = stringAt(submitted, 'spec', 'serviceAccountName') ?? '';
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', namespace: ref.namespace, name };
  if (!(await isDeleted(account, view))) return judged;
  const warning = asWarning(problemOf('admission-denied', gone(account), { object: ref }));
  return withProblems(unconfirmed(judged, gone(account)), [warning]);
}
