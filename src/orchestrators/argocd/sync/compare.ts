// Whether an object is OutOfSync, by each of Argo CD's three ways to compare.
import type { Cluster } from '../../../cluster/cluster.js';
import { patchWrite, strategicWrite } from '../../../intent/patch-write.js';
import type { Step, Write } from '../../../intent/step.js';
import { isBuiltIn } from '../../../merge/built-in.js';
import { threeWayMergePatch } from '../../../merge/merge-patch.js';
import { differences } from '../../../objects/differences.js';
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
import { foldStringData } from '../../../objects/secret.js';
import { estimate } from '../../../predict/estimate.js';
import { lastApplied } from '../../../tools/kubectl/last-applied.js';
import { compareOptionsOf, syncOptionsOf } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { applicationSpecOf } from '../model/specs.js';
import { withMarksAsIn } from '../model/tracking.js';
import { rulesFor, withIgnoredAsLive } from './ignored.js';
import type { Place, Wanted } from './observe.js';
import { idleStep, MANAGER } from './writes.js';

export async function isOutOfSync(wanted: Wanted, { application, cluster }: Place, scope: Scope): Promise<boolean> {
  const { ref, object, live: stored } = wanted;
  const { settings, runJq, options } = scope;
  if (!stored) return true;
  const spec = applicationSpecOf(application);
  const live = withMarksAsIn(stored, object, settings.tracking);
  const differsFrom = async (predicted: KubeObject | undefined): Promise<boolean> => {
    if (!predicted) return true;
    if (areAlike(live, predicted, scope)) return false;
    return !areAlike(live, await withIgnoredAsLive(predicted, live, rulesFor(ref, spec, settings), runJq), scope);
  };

  const compareOptions = compareOptionsOf(application);
  const isAsked = settings.diffsOnServer || compareOptions.includes('ServerSideDiff=true');
  const diffsOnServer = isAsked && !compareOptions.includes('ServerSideDiff=false');
  const appliesOnServer = [...spec.syncPolicy.syncOptions, ...syncOptionsOf(object)].includes('ServerSideApply=true');
  if (!diffsOnServer && !appliesOnServer) return differsFrom(threeWayResult(wanted, live));

  const differsLocally = await differsFrom(resultOf(wanted, live, { mechanism: 'apply', force: true }));
  if (!diffsOnServer || options.mode === 'three-way') return differsLocally;
  // Without its edits, only what differs before a webhook sees it counts.
  if (!differsLocally && !compareOptions.includes('IncludeMutationWebhook=true')) return false;
  const answer = await serverResult(wanted, cluster);
  return answer ? differsFrom(answer) : differsLocally;
}

function areAlike(live: KubeObject, predicted: KubeObject, { settings }: Scope): boolean {
  const ignored = settings.ignoresAggregatedRoles && live.aggregationRule ? ['rules'] : [];
  const [before, after] = [live, predicted].map((one) => withoutNulls(omit(contentOf(foldStringData(one)), ignored)));
  return differences(before, after).every((difference) => isEmpty(difference.before) && isEmpty(difference.after));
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

async function serverResult({ ref, type, object }: Wanted, cluster: Cluster): Promise<KubeObject | undefined> {
  const request = { ...ref, verb: 'apply', body: object, fieldManager: MANAGER, force: true } as const;
  const result = type && (await cluster.dryRun({ ...request, type }));
  return result?.accepted ? result.object : undefined;
}
