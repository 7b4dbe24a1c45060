// Tells the masker all that is known of one target, and masks what is not an object.
import type { Cluster } from '../cluster/cluster.js';
import type { Intent } from '../intent/step.js';
import { KplanError } from '../objects/errors.js';
import { getIn } from '../objects/json.js';
import type { CommandHook, Problem, Release, Unchecked } from '../plan/types.js';
import type { Prediction } from '../predict/prediction.js';
import { knownSecrets } from '../secrets/known.js';
import { leavesOf } from '../secrets/leaves.js';
import { maskerFor, NO_MASK, type Masker } from '../secrets/mask.js';
import { PLAIN_MASK } from '../secrets/mask-pair.js';
import type { PlanOptions } from './options.js';

export function maskerOf(
  intent: Intent,
  predictions: readonly Pick<Prediction, 'step' | 'predicted'>[],
  cluster: Cluster | null,
  { showSecrets, maskStyle = PLAIN_MASK, rules }: PlanOptions,
): Masker {
  if (showSecrets) return NO_MASK;
  const objects = predictions
    .filter(({ step }) => !step.isBookkeeping)
    .flatMap(({ step, predicted }) => [step.previous, step.desired, step.submitted, step.live, predicted])
    .filter((object) => object !== null);
  const byRule = objects.flatMap(
    (object) => rules?.secretPlaces(object).flatMap((keys) => leavesOf(getIn(object, keys))) ?? [],
  );
  const known = knownSecrets({
    objects,
    values: (intent.releases ?? []).flatMap(({ before, after }) => [before?.values ?? {}, after?.values ?? {}]),
    texts: [...(intent.secrets ?? []), ...(cluster?.secrets() ?? []), ...byRule.map(({ text }) => text)],
    names: predictions.map(({ step }) => step.ref),
  });
  const { inObject, inValues } = intent.secretPlaces ?? {};
  return maskerFor(known, maskStyle, {
    inObject: (object) => [...(rules?.secretPlaces(object) ?? []), ...(inObject?.(object) ?? [])],
    inValues: (values) => inValues?.(values) ?? [],
  });
}

export function maskedRelease(release: Release, masker: Masker): Release {
  const { before, after } = release;
  const [was, is] = masker.values(before?.values ?? {}, after?.values ?? {});
  return { ...release, before: before && { ...before, values: was }, after: after && { ...after, values: is } };
}

export function maskedProblems(problems: readonly Problem[], masker: Masker): Problem[] {
  const mask = masker.messages(problems.flatMap(({ message, path }) => (path ? [message, path] : [message])));
  return problems.map((problem) => ({
    ...problem,
    message: mask(problem.message),
    ...(problem.path && { path: mask(problem.path) }),
  }));
}

export function maskedCommandHooks(hooks: readonly CommandHook[], masker: Masker): CommandHook[] {
  const mask = masker.messages(hooks.map(({ command }) => command));
  return hooks.map((hook) => ({ ...hook, command: mask(hook.command) }));
}

/** The reason that a step went unverified may be the server's own words. */
export function maskedPredictions(predictions: readonly Prediction[], masker: Masker): Prediction[] {
  const mask = masker.messages(predictions.flatMap(({ unverified }) => unverified ?? []));
  return predictions.map((prediction) =>
    prediction.unverified ? { ...prediction, unverified: mask(prediction.unverified) } : prediction,
  );
}

export function maskedUnchecked(unchecked: readonly Unchecked[], masker: Masker): Unchecked[] {
  const mask = masker.messages(unchecked.map(({ reason }) => reason));
  return unchecked.map((item) => ({ ...item, reason: mask(item.reason) }));
}

/** A server that fails, rather than refuses, may quote the request too. */
export function maskedError(error: unknown, intent: Intent, options: PlanOptions): unknown {
  if (!(error instanceof KplanError)) return error;
  const unpredicted = intent.steps.map((step) => ({ step, predicted: null }));
  const masker = maskerOf(intent, unpredicted, null, options);
  const message = masker.messages([error.message])(error.message);
  return message === error.message ? error : new KplanError(error.code, message, { hint: error.hint });
}
