// Whether an object is OutOfSync, by each of Argo CD's three ways to compare.
import type { Cluster, DryRunResult } from '../../../cluster/cluster.js';
import { patchWrite, strategicWrite } from '../../../intent/patch-write.js';
import { isSent, type Step, type Write } from '../../../intent/step.js';
import { isBuiltIn } from '../../../merge/built-in.js';
import { threeWayMergePatch } from '../../../merge/merge-patch.js';
import { misfitsOf } from '../../../merge/shape.js';
import { differences, type Difference } from '../../../objects/differences.js';
import {
  entriesOf,
  equal,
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
import { ownRequest } from '../../../predict/requests.js';
import { lastApplied } from '../../../tools/kubectl/last-applied.js';
import { compareOptionsOf, syncOptionsOf } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { applicationSpecOf } from '../model/specs.js';
import { withMarksAsIn } from '../model/tracking.js';
import { rulesFor, withIgnoredAsLive } from './ignored.js';
import type { Site, Wanted } from './observe.js';
import { idleStep } from './writes.js';

interface Comparison {
  readonly differs: boolean;
  /** The comparison itself fails, and Argo CD then syncs nothing of the Application. */
  readonly fault?: Problem;
}

/** One object that exists, and the write by which Argo CD predicts it. */
interface Trial {
  readonly step: Step;
  /** By the estimate, whose failure counts as a difference. */
  readonly differsLocally: boolean;
  /** Less those that are ignored. */
  differencesTo(predicted: KubeObject): Promise<Difference[]>;
  /** Undefined in a mode that makes no dry runs. */
  dryRun(): Promise<DryRunResult | undefined>;
}

type Strategy = 'three-way' | 'structured' | 'server' | 'server-with-webhooks';

function strategyFor({ object }: Wanted, application: KubeObject, { settings }: Scope): Strategy {
  const options = compareOptionsOf(application);
  const isAsked = settings.diffsOnServer || options.includes('ServerSideDiff=true');
  if (isAsked && !options.includes('ServerSideDiff=false')) {
    return options.includes('IncludeMutationWebhook=true') ? 'server-with-webhooks' : 'server';
  }
  const syncOptions = [...applicationSpecOf(application).syncPolicy.syncOptions, ...syncOptionsOf(object)];
  return syncOptions.includes('ServerSideApply=true') ? 'structured' : 'three-way';
}

export async function compared(wanted: Wanted, site: Site, scope: Scope): Promise<Comparison> {
  const { ref, object, live, schema } = wanted;
  if (!live) return { differs: true };
  const strategy = strategyFor(wanted, site.application, scope);
  // An estimate would drop such a field, and find nothing changed.
  const [unknown] =
    schema && isBuiltIn(ref.apiVersion) ? misfitsOf(contentOf(object), schema.schema).unknownFields : [];
  if (unknown && strategy === 'three-way') return { differs: true };
  if (unknown) return { differs: true, fault: unknownField(idleStep(wanted), formatPath(unknown)) };

  const marked = { ...wanted, live: withMarksAsIn(live, object, scope.settings.tracking) };
  const write: Write = strategy === 'three-way' ? threeWayWrite(marked) : { mechanism: 'apply', force: true };
  const trial = await trialOf(marked, write, site, scope);
  if (strategy === 'server' || strategy === 'server-with-webhooks') return onServer(trial, strategy);
  // An estimate takes some removed fields for defaults that come back. Argo CD knows better, and so does the server.
  const isEdited = strategy === 'structured' || !equal(recordOf(marked), contentOf(foldStringData(object)));
  const mayMissRemoval = isBuiltIn(ref.apiVersion) && isEdited && isSent(trial.step);
  if (trial.differsLocally || !mayMissRemoval) return { differs: trial.differsLocally };
  const answer = await trial.dryRun();
  return { differs: answer?.accepted === true && (await trial.differencesTo(answer.object)).some(isRemovalOrEdit) };
}

async function onServer(
  { step, differsLocally, differencesTo, dryRun }: Trial,
  strategy: Strategy,
): Promise<Comparison> {
  const answer = await dryRun();
  if (answer?.accepted) {
    const found = await differencesTo(answer.object);
    const countsAll = differsLocally || strategy === 'server-with-webhooks';
    return { differs: countsAll ? found.length > 0 : found.some(isRemovalOrEdit) };
  }
  // A custom resource may be refused only until another Application has updated its definition.
  if (!answer || !isBuiltIn(step.ref.apiVersion)) return { differs: differsLocally };
  const { status } = answer;
  if (lacksPermission(status) || wouldEscalate(status) || refusesDryRun(status)) return { differs: differsLocally };
  return { differs: true, fault: problemsOfRefusal(step, status, step.submitted)[0] };
}

/** What only the server adds is a webhook's doing. */
function isRemovalOrEdit({ before }: Difference): boolean {
  return before !== undefined;
}

type Existing = Wanted & { readonly live: KubeObject };

async function trialOf(wanted: Existing, write: Write, { application, cluster }: Site, scope: Scope): Promise<Trial> {
  const { ref, live, schema } = wanted;
  const { settings, runJq, options } = scope;
  const step = { ...idleStep(wanted), write };
  const differencesTo = async (predicted: KubeObject): Promise<Difference[]> => {
    if (differencesBetween(live, predicted, scope).length === 0) return [];
    const rules = rulesFor(ref, applicationSpecOf(application), settings);
    return differencesBetween(live, await withIgnoredAsLive(predicted, live, rules, runJq), scope);
  };
  const { predicted, problems } = estimate(step, schema?.schema);
  const fails = !predicted || problems.length > 0 || write.mechanism === 'refuse';
  return {
    step,
    differsLocally: fails || (await differencesTo(predicted)).length > 0,
    differencesTo,
    dryRun: async () => (options.mode === 'three-way' ? undefined : dryRunOf(step, cluster)),
  };
}

async function dryRunOf(step: Step, cluster: Cluster): Promise<DryRunResult | undefined> {
  const { type, submitted } = step;
  return type && submitted ? cluster.dryRun(ownRequest({ ...step, type, submitted })) : undefined;
}

function differencesBetween(live: KubeObject, predicted: KubeObject, { settings }: Scope): Difference[] {
  const ignored = settings.ignoresAggregatedRoles && live.aggregationRule ? ['rules'] : [];
  const [before, after] = [live, predicted].map((one) => withoutNulls(omit(contentOf(foldStringData(one)), ignored)));
  return differences(before, after).filter((difference) => !isOfEmptyMetadata(difference));
}

/** Any other empty map may mean something, as a selector of all does. */
function isOfEmptyMetadata({ path, before, after }: Difference): boolean {
  return ['labels', 'annotations'].some((key) => key === path.at(-1)) && isEmpty(before) && isEmpty(after);
}

/** With no last-applied annotation, the manifest stands in. */
function recordOf({ object, live }: Existing): KubeObject {
  const recorded = lastApplied(live);
  return contentOf(foldStringData(recorded && recorded !== 'damaged' ? recorded : object));
}

function threeWayWrite(wanted: Existing): Write {
  const { ref, object, live, schema } = wanted;
  const submitted = contentOf(foldStringData(object));
  const previous = recordOf(wanted);
  if (schema?.strategic && isBuiltIn(ref.apiVersion) && ref.kind !== 'CustomResourceDefinition') {
    return strategicWrite(ref, { previous, submitted, live }, schema.schema);
  }
  const states = {
    previous: withoutNulls(previous),
    submitted: withoutNulls(submitted),
    live: objectAt(cutTo(previous, live)),
  };
  return patchWrite('merge-patch', threeWayMergePatch(states));
}

/** What others have added does not count, not even inside a list. */
function cutTo(model: Json | undefined, live: Json): Json {
  if (isList(model) && isList(live)) return live.map((item, index) => cutTo(model[index], item));
  if (!isObject(model) || !isObject(live)) return live;
  const shared = entriesOf(live).filter(([key]) => own(model, key) !== undefined);
  return Object.fromEntries(shared.map(([key, child]) => [key, cutTo(own(model, key), child)]));
}
