// Webhooks and admission policies that treat a step otherwise than they treat its dry run.
import { unlessForbidden } from '../../cluster/forbidden.js';
import { namespaceRef, NAMESPACES } from '../../cluster/well-known.js';
import { isAside, isSent } from '../../intent/step.js';
import { firstOfEach } from '../../objects/grouping.js';
import { equal, own, stringAt } from '../../objects/json.js';
import { describeRef, groupKindOf, type Ref } from '../../objects/object.js';
import type { Problem } from '../../plan/types.js';
import { isCreation, type StepContext } from '../context.js';
import { doubted, isRefused, unconfirmed, withoutRefusals, type Judged } from '../prediction.js';
import type { View } from '../view.js';
import { changedEarlier, lasting, type Written } from '../written.js';
import { ADMISSION, covers, guardsIn, type AdmissionRequest, type Guard } from './coverage.js';

const GUARD_KINDS = [
  'ValidatingWebhookConfiguration',
  'MutatingWebhookConfiguration',
  'ValidatingAdmissionPolicy',
  'MutatingAdmissionPolicy',
];
const CONFIGURATIONS = GUARD_KINDS.map((kind) => `${kind}.${ADMISSION}`);
const BINDINGS = ['Validating', 'Mutating'].map((kind) => `${kind}AdmissionPolicyBinding.${ADMISSION}`);

/** A guard that comes, goes or changes for one request. */
interface GuardChange {
  readonly guard: Guard;
  /** The earlier object that does this. */
  readonly cause: Ref;
  /** Whether it covers the request now, and whether it will. */
  readonly coversNow: boolean;
  readonly willCover: boolean;
}

export async function withGuards(judged: Judged, context: StepContext): Promise<Judged> {
  const { step, recreated } = judged;
  const deletes = (step.write.mechanism === 'delete' || recreated === true) && step.live !== null;
  const asksAboutDeletion = deletes && context.mode !== 'three-way' && !isAside(step) && !step.isCascade;
  const checked = asksAboutDeletion ? await withGuardedDeletion(judged, context) : judged;
  if (!isSent(step)) return checked;

  const changes = await guardChanges(requestOf(judged, isCreation(judged) ? 'CREATE' : 'UPDATE'), context);
  return isRefused(checked) ? withoutLapsedRefusals(checked, changes, context) : withChangedGuard(checked, changes);
}

function requestOf({ step, predicted }: Judged, operation: 'CREATE' | 'UPDATE' | 'DELETE'): AdmissionRequest {
  const objects = [step.live, predicted, step.submitted].filter((object) => object !== null);
  return { operations: [operation], ref: step.ref, resource: step.type?.resource, objects, namespaceLabels: undefined };
}

/** The request with its namespace's labels, as those will be. Unreadable labels are taken to match. */
async function inNamespace(request: AdmissionRequest, view: View): Promise<AdmissionRequest> {
  const { ref, objects } = request;
  if (groupKindOf(ref) === 'Namespace') return { ...request, namespaceLabels: objects.at(0)?.metadata.labels };
  const namespace = ref.namespace ? await unlessForbidden(view.get(NAMESPACES, { name: ref.namespace })) : undefined;
  return { ...request, namespaceLabels: namespace?.metadata.labels };
}

/** Undefined if some cannot be listed, as by anyone whose role is within a namespace. */
async function allGuards({ cluster, view }: StepContext): Promise<Guard[] | undefined> {
  const discovery = await cluster.discover();
  const types = GUARD_KINDS.flatMap((kind) => discovery.preferred(ADMISSION, kind) ?? []);
  const lists = await Promise.all(types.map((type) => unlessForbidden(view.list(type))));
  return lists.includes(undefined) ? undefined : lists.flatMap((objects = []) => objects.flatMap(guardsIn));
}

/** A deletion is never dry-run, so what a guard will say to one is not known. */
async function withGuardedDeletion(judged: Judged, context: StepContext): Promise<Judged> {
  const anywhere = requestOf(judged, 'DELETE');
  const guards = await allGuards(context);
  if (!guards) return unconfirmed(judged, 'no permission to see whether a webhook or a policy covers its deletion');
  const candidates = guards.filter((guard) => covers(guard, anywhere));
  if (candidates.length === 0) return judged;
  const request = await inNamespace(anywhere, context.view);
  const guard = candidates.find((candidate) => covers(candidate, request));
  return guard ? unconfirmed(judged, `${describeRef(guard.ref)} covers its deletion, which is never dry-run`) : judged;
}

async function guardChanges(anywhere: AdmissionRequest, context: StepContext): Promise<GuardChange[]> {
  const { view } = context;
  const [configurations, bindings, namespace] = await Promise.all([
    view.changed(...CONFIGURATIONS),
    view.changed(...BINDINGS),
    view.written(namespaceRef(anywhere.ref.namespace ?? '')),
  ]);
  const labelsNow = namespace?.stored?.metadata.labels;
  const isRelabelled = labelsNow !== undefined && !equal(labelsNow, namespace?.object?.metadata.labels);
  if (configurations.length + bindings.length === 0 && !isRelabelled) return [];

  const request = await inNamespace(anywhere, view);
  const bound = await Promise.all(bindings.map((binding) => changesOfBinding(binding, request, context)));
  const changes = [...configurations.flatMap((written) => changesOfConfiguration(written, request)), ...bound.flat()];
  if (namespace && isRelabelled && context.mode !== 'three-way') {
    const guards = await allGuards(context);
    for (const guard of guards ?? []) {
      const coversNow = covers(guard, { ...request, namespaceLabels: labelsNow });
      const willCover = covers(guard, request);
      if (coversNow !== willCover) changes.push({ guard, cause: namespace.ref, coversNow, willCover });
    }
  }
  return changes.filter(({ coversNow, willCover }) => coversNow || willCover);
}

function changesOfConfiguration(written: Written, request: AdmissionRequest): GuardChange[] {
  const before = guardsIn(written.stored);
  const after = guardsIn(lasting(written));
  return firstOfEach([...after, ...before], ({ name }) => name).flatMap((guard) => {
    const was = before.find(({ name }) => name === guard.name);
    const is = after.find(({ name }) => name === guard.name);
    if (equal(was?.settings, is?.settings)) return [];
    const coversNow = was !== undefined && covers(was, request);
    const willCover = is !== undefined && covers(is, request);
    return [{ guard, cause: written.ref, coversNow, willCover }];
  });
}

/** A binding's own selectors are taken to match. */
async function changesOfBinding(
  written: Written,
  request: AdmissionRequest,
  { cluster, view }: StepContext,
): Promise<GuardChange[]> {
  const was = written.stored;
  const is = lasting(written);
  const type = (await cluster.discover()).preferred(ADMISSION, written.ref.kind.replace(/Binding$/, ''));
  const name = stringAt(is ?? was, 'spec', 'policyName');
  if (!type || !name || equal(own(was, 'spec'), own(is, 'spec'))) return [];
  const policy = await unlessForbidden(view.get(type, { name }));
  return guardsIn(policy ?? null)
    .filter((guard) => covers(guard, request))
    .map((guard) => ({ guard, cause: written.ref, coversNow: was !== null, willCover: is !== null }));
}

/** A guard that only validates, and goes, cannot alter a step that it has let pass. */
function withChangedGuard(judged: Judged, changes: readonly GuardChange[]): Judged {
  const change = changes.find(({ guard, willCover }) => willCover || guard.mutates);
  return change ? { ...unconfirmed(judged, changedEarlier(change.cause)), admissionChangedBy: change.cause } : judged;
}

function isFromGuard({ code }: Problem): boolean {
  return code === 'admission-denied' || code === 'webhook-unavailable';
}

/** A refusal lapses if its guard will no longer cover the request, and is in doubt if the guard only changes. */
async function withoutLapsedRefusals(
  judged: Judged,
  changes: readonly GuardChange[],
  context: StepContext,
): Promise<Judged> {
  const wordsOf = ({ message }: Problem): string[] => message.split(/["']/);
  const isBy = (problem: Problem, { guard }: GuardChange): boolean =>
    isFromGuard(problem) && wordsOf(problem).includes(guard.name);
  const refuser = changes.find((change) => judged.problems.some((problem) => isBy(problem, change)));
  if (refuser) {
    const lift = refuser.willCover ? doubted : withoutRefusals;
    return lift(judged, changedEarlier(refuser.cause), (problem) => isBy(problem, refuser));
  }
  // A mutation may supply just what the object is refused for.
  const mutator = changes.find(({ guard }) => guard.mutates);
  const isCurable = (problem: Problem): boolean => problem.code === 'admission-denied';
  const cause = mutator?.cause ?? (await changedParameter(judged.problems, context));
  return cause && judged.problems.some(isCurable) ? doubted(judged, changedEarlier(cause), isCurable) : judged;
}

/** An earlier object of the kind from which the refusing policy takes its parameters. */
async function changedParameter(
  problems: readonly Problem[],
  { cluster, view }: StepContext,
): Promise<Ref | undefined> {
  const [name] = problems.flatMap(({ message }) => /ValidatingAdmissionPolicy '([^']+)'/.exec(message)?.[1] ?? []);
  const type = name && (await cluster.discover()).preferred(ADMISSION, 'ValidatingAdmissionPolicy');
  const policy = type ? await unlessForbidden(view.get(type, { name })) : undefined;
  const apiVersion = stringAt(policy, 'spec', 'paramKind', 'apiVersion');
  const kind = stringAt(policy, 'spec', 'paramKind', 'kind');
  return apiVersion && kind ? (await view.changed(groupKindOf({ apiVersion, kind }))).at(0)?.ref : undefined;
}
