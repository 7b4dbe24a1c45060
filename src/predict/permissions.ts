// Whether the deployer may make each request. The credentials of a plan are often not the deployer's, so a permission that
// they lack is a refusal only where they are known to be.
import { accessReviews, describeAccess, type Access, type AccessReviews, type Verb } from '../cluster/access.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Deployer } from '../intent/deployer.js';
import { creatingWrite, isAside, isSent, type Step } from '../intent/step.js';
import { describeRef, groupKindOf } from '../objects/object.js';
import { firstAndCount } from '../objects/text.js';
import { asWarning, problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { asRecreation } from './answers.js';
import type { StepContext } from './context.js';
import { grantorOf, withRevocations } from './grants.js';
import type { Judged, Prediction } from './prediction.js';

export interface Permissions {
  readonly deployer: Deployer;
  readonly may: AccessReviews;
  /** Starts the reviews that no dry run can stand for, so that they take no round trip of their own. */
  askAhead(step: Step): void;
  /** Credentials that may write nothing of the command are a reader's, whatever their name. */
  mayWriteSome(): Promise<boolean>;
}

export function permissionsOf(deployer: Deployer, steps: readonly Step[], cluster: Cluster): Permissions {
  const may = accessReviews(cluster);
  let mayWriteSome: Promise<boolean> | undefined;
  const askAll = async (): Promise<boolean> => {
    const accesses = steps.flatMap((step) => accessesOf(step, [...verbsBeside(step), ...verbsOfWrite(step)]));
    return (await Promise.all(accesses.map(may))).includes(true);
  };
  return {
    deployer,
    may,
    askAhead(step) {
      for (const access of accessesOf(step, verbsBeside(step))) may(access).catch(() => {});
    },
    mayWriteSome: () => (mayWriteSome ??= askAll()),
  };
}

/** The requests that are never dry-run. */
function verbsBeside({ write: { mechanism }, live, alsoSends = [], isCascade }: Step, isRecreated = false): Verb[] {
  const deletes = live !== null && !isCascade && (mechanism === 'delete' || mechanism === 'recreate' || isRecreated);
  return [...new Set<Verb>([...(deletes ? (['delete'] as const) : []), ...alsoSends])];
}

function verbsOfWrite(step: Step, isRecreated = false): Verb[] {
  const { mechanism } = step.write.mechanism === 'recreate' ? creatingWrite(step.write) : step.write;
  if (!isSent(step)) return [];
  if (mechanism === 'create') return ['create'];
  const verb = mechanism === 'replace' ? 'update' : 'patch';
  return step.live && !isRecreated ? [verb] : [verb, 'create'];
}

function accessesOf({ type, ref, write }: Step, verbs: readonly Verb[]): Access[] {
  if (!type) return [];
  return verbs.map((verb) => {
    // A POST has no name in its URL. A request that names a namespace counts as being in it.
    const name = verb === 'create' && !['apply', 'replace'].includes(write.mechanism) ? undefined : ref.name;
    return { verb, type, name, namespace: groupKindOf(ref) === 'Namespace' ? name : ref.namespace };
  });
}

export async function withPermissions(judged: Judged, context: StepContext, permissions: Permissions): Promise<Judged> {
  const { step, escalation } = judged;
  const { deployer } = permissions;
  const isNamed = deployer.isStated || deployer.user !== undefined;
  if (!isNamed && context.mode === 'three-way') return judged;
  const isWriteUnasked = isNamed && judged.evidence !== 'server';
  const accesses = accessesOf(step, [
    ...verbsBeside(step, judged.recreated),
    ...(isWriteUnasked ? verbsOfWrite(step, judged.recreated) : []),
  ]);
  const answers = await Promise.all(accesses.map(permissions.may));
  const lacks = accesses.filter((_, index) => answers[index] === false);
  const [lacked] = lacks;
  const message = lacked ? `the deployer may not ${describeAccess(lacked)}` : escalation;
  if (message === undefined) return withRevocations(judged, context.view, deployer);

  const isDeployer = isNamed && (deployer.isStated || (await permissions.mayWriteSome()));
  if (!isDeployer) return { ...judged, lacks };
  const grantor = await grantorOf(lacked, context, deployer);
  if (grantor) {
    const reason = `the deployer's permission may come with ${describeRef(grantor)}, earlier in this command`;
    return { ...judged, unverified: reason, isDryRunForbidden: false };
  }
  return asForbidden(judged, message, lacked?.verb);
}

/** The server asks for permission before it looks at anything else. */
function asForbidden(judged: Judged, message: string, verb: Verb | undefined): Judged {
  const { step } = judged;
  const hint = 'Grant the deployer that permission.';
  const problems = [problemOf('permission-denied', message, { object: step.ref, hint })];
  const verdict = { ...judged, problems, unverified: undefined, isDryRunForbidden: false, leftHalfway: undefined };
  if (!judged.recreated || verb === 'delete') return verdict;
  // Who may not create the new object may not put the old one back either.
  return asRecreation(verb === 'create' ? { ...step, restoresOnFailure: undefined } : step, verdict);
}

const MOST_NAMED = 3;

/** A forbidden dry run has a warning of its own. This one is for the requests that are never dry-run. */
export async function permissionsLacking(
  predictions: readonly Prediction[],
  permissions: Permissions,
): Promise<Problem[]> {
  const lacking = predictions.filter(
    ({ lacks = [], outcome, isDryRunForbidden }) => lacks.length > 0 && outcome === 'applied' && !isDryRunForbidden,
  );
  // Of a reader it goes without saying that they could not keep the tool's records.
  const isReader = lacking.length > 0 && !(await permissions.mayWriteSome());
  const worthNaming = lacking.filter(({ step, action }) => !isReader || (!isAside(step) && action !== 'unchanged'));
  const names = [...new Set(worthNaming.flatMap(({ lacks = [] }) => lacks.map(describeAccess)))];
  if (names.length === 0) return [];
  const message = `these credentials may not ${firstAndCount(names, MOST_NAMED)}, which the deployer must be allowed to`;
  const hint = "If they are the deployer's own, add --as-deployer, and the plan shows what then happens.";
  return [asWarning(problemOf('permission-denied', message, { hint }))];
}
