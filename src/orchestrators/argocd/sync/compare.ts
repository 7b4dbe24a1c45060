// Whether an object is OutOfSync, by each of Argo CD's three ways to compare.
import type { Cluster, DryRunResult } from '../../../cluster/cluster.js';
import { patchWrite, strategicWrite } from '../../../intent/patch-write.js';
import type { Step, Write } from '../../../intent/step.js';
import { isBuiltIn } from '../../../merge/built-in.js';
import { threeWayMergePatch } from '../../../merge/merge-patch.js';
import { misfitsOf } from '../../../merge/shape.js';
import { differences, type Difference } from '../../../objects/differences.js';
import {
  entriesOf,
  isEmpty,
  isList,
  isObject,
  objectAt,
  omit,
  own,
  withoutNulls,
  type Json,
} from '../../../objects/json.js';
import { contentOf, type KubeObject } from '../../../objects/object.js';
import { formatPath } from '../../../objects/path.js';
import { foldStringData } from '../../../objects/secret.js';
import type { Problem } from '../../../plan/types.js';
import { estimate } from '../../../predict/estimate.js';
import {
  lacksPermission,
  problemsOfRefusal,
  refusesDryRun,
  unknownField,
  wouldEscalate,
} from '../../../predict/refusals.js';
import { lastApplied } from '../../../tools/kubectl/last-applied.js';
import { compareOptionsOf, syncOptionsOf } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { applicationSpecOf } from '../model/specs.js';
import { withMarksAsIn } from '../model/tracking.js';
import { rulesFor, withIgnoredAsLive } from './ignored.js';
import type { Place, Wanted } from './observe.js';
import { idleStep, MANAGER } from './writes.js';

export interface Comparison {
  readonly differs: boolean;
  /** The comparison itself fails, and Argo CD then syncs nothing of the Application. */
  readonly fault?: Problem;
}

function methodFor(
  { object }: Wanted,
  application: KubeObject,
  { settings }: Scope,
): 'server' | 'structured' | 'three-way' {
  const options = compareOptionsOf(application);
  const isAsked = settings.diffsOnServer || options.includes('ServerSideDiff=true');
  if (isAsked && !options.includes('ServerSideDiff=false')) return 'server';
  const syncOptions = [...applicationSpecOf(application).syncPolicy.syncOptions, ...syncOptionsOf(object)];
  return syncOptions.includes('ServerSideApply=true') ? 'structured' : 'three-way';
}

export async function compared(wanted: Wanted, { application, cluster }: Place, scope: Scope): Promise<Comparison> {
  const { ref, object, live: stored, schema } = wanted;
  const { settings, runJq, options } = scope;
  if (!stored) return { differs: true };
  const live = withMarksAsIn(stored, object, settings.tracking);
  const comparedWith = async (predicted: KubeObject | undefined): Promise<Comparison> => {
    if (!predicted || areAlike(live, predicted, scope)) return { differs: !predicted };
    const rules = rulesFor(ref, applicationSpecOf(application), settings);
    return { differs: !areAlike(live, await withIgnoredAsLive(predicted, live, rules, runJq), scope) };
  };

  const method = methodFor(wanted, application, scope);
  // An estimate would drop such a field, and find nothing changed.
  const [unknown] =
    schema && isBuiltIn(ref.apiVersion) ? misfitsOf(contentOf(object), schema.schema).unknownFields : [];
  if (unknown && method === 'three-way') return { differs: true };
  if (unknown) return { differs: true, fault: unknownField(idleStep(wanted), formatPath(unknown)) };
  if (method === 'three-way') return comparedWith(threeWayResult(wanted, live));

  const local = await comparedWith(resultOf(wanted, live, { mechanism: 'apply', force: true }));
  // Without its edits, only what differs before a webhook sees it counts.
  const needsServer = local.differs || compareOptionsOf(application).includes('IncludeMutationWebhook=true');
  const answer = method === 'server' && needsServer && options.mode !== 'three-way' && (await dryRun(wanted, cluster));
  if (!answer) return local;
  if (answer.accepted) return comparedWith(answer.object);
  // A custom resource may be refused only until another Application has updated its definition.
  const isCertain =
    isBuiltIn(ref.apiVersion) &&
    ![lacksPermission, wouldEscalate, refusesDryRun].some((concernsPlanner) => concernsPlanner(answer.status));
  return isCertain ? { differs: true, fault: problemsOfRefusal(idleStep(wanted), answer.status, object)[0] } : local;
}

function areAlike(live: KubeObject, predicted: KubeObject, { settings }: Scope): boolean {
  const ignored = settings.ignoresAggregatedRoles && live.aggregationRule ? ['rules'] : [];
  const [before, after] = [live, predicted].map((one) => withoutNulls(omit(contentOf(foldStringData(one)), ignored)));
  return differences(before, after).every(isOfEmptyMetadata);
}

/** Any other empty map may mean something, as a selector of all does. */
function isOfEmptyMetadata({ path, before, after }: Difference): boolean {
  return ['labels', 'annotations'].some((key) => key === path.at(-1)) && isEmpty(before) && isEmpty(after);
}

/** Undefined if the write would be refused. */
function resultOf(wanted: Wanted, live: KubeObject, write: Write): KubeObject | undefined {
  const step: Step = { ...idleStep({ ...wanted, live }), write };
  const { predicted, problems } = estimate(step, wanted.schema?.schema);
  return problems.length === 0 && write.mechanism !== 'refuse' ? (predicted ?? undefined) : undefined;
}

function threeWayResult(wanted: Wanted, live: KubeObject): KubeObject | undefined {
  const { ref, object, schema } = wanted;
  const submitted = contentOf(foldStringData(object));
  const recorded = lastApplied(live);
  const previous = recorded && recorded !== 'damaged' ? contentOf(foldStringData(recorded)) : submitted;
  if (schema?.strategic && isBuiltIn(ref.apiVersion) && ref.kind !== 'CustomResourceDefinition') {
    return resultOf(wanted, live, strategicWrite(ref, { previous, submitted, live }, schema.schema));
  }
  const states = {
    previous: withoutNulls(previous),
    submitted: withoutNulls(submitted),
    live: objectAt(cutTo(previous, live)),
  };
  return resultOf(wanted, live, patchWrite('merge-patch', threeWayMergePatch(states)));
}

/** What others have added does not count, not even inside a list. */
function cutTo(model: Json | undefined, live: Json): Json {
  if (isList(model) && isList(live)) return live.map((item, index) => cutTo(model[index], item));
  if (!isObject(model) || !isObject(live)) return live;
  const shared = entriesOf(live).filter(([key]) => own(model, key) !== undefined);
  return Object.fromEntries(shared.map(([key, child]) => [key, cutTo(own(model, key), child)]));
}

async function dryRun({ ref, type, object }: Wanted, cluster: Cluster): Promise<DryRunResult | undefined> {
  return type && cluster.dryRun({ ...ref, type, verb: 'apply', body: object, fieldManager: MANAGER, force: true });
}
