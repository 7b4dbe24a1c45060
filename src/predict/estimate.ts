// A step's result with no dry run: the tool's merge, done locally.
import type { Step } from '../intent/step.js';
import { nulledByApply } from '../merge/apply-faults.js';
import { asStored, isBuiltIn } from '../merge/built-in.js';
import { withDefaults } from '../merge/defaults.js';
import { applyJsonPatch } from '../merge/json-patch.js';
import { applyMergePatch } from '../merge/merge-patch.js';
import type { Schema } from '../merge/schema.js';
import { applyLocally, conflictsBetween, mergeApplied } from '../merge/server-side.js';
import { applyStrategicPatch } from '../merge/strategic-apply.js';
import { PatchError } from '../merge/strategy.js';
import { conform } from '../merge/structural.js';
import { omit, withoutNulls } from '../objects/json.js';
import { LAST_APPLIED, type KubeObject } from '../objects/object.js';
import { formatPath, type Path } from '../objects/path.js';
import { isSecret } from '../objects/secret.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import type { Verdict } from './prediction.js';
import { conflictProblem, droppedField, unknownField } from './refusals.js';

/** The object that the request asks for, before the server prunes and defaults it. */
export function mergedLocally(step: Step, schema: Schema | undefined): KubeObject | null {
  const { write, live, submitted, manager } = step;
  if (write.mechanism === 'delete') return null;
  if (write.mechanism === 'none') return live;
  if (!live) return submitted;
  switch (write.mechanism) {
    case 'strategic-patch':
      try {
        return applyStrategicPatch(live, write.patch, schema) as KubeObject;
      } catch (error) {
        if (error instanceof PatchError) return submitted;
        throw error;
      }
    case 'merge-patch':
      return applyMergePatch(live, write.patch) as KubeObject;
    case 'json-patch':
      return applyJsonPatch(live, write.patch);
    case 'apply':
      return submitted && applyLocally(live, submitted, { ...write, manager }, schema);
    case 'refuse':
      return submitted ? applyLocally(live, submitted, { manager }, schema) : live;
    default:
      return submitted;
  }
}

/** Finds only what can be known locally: field conflicts, and breaches of a custom resource's schema. */
export function estimate(step: Step, schema: Schema | undefined): Verdict {
  const merged = mergedLocally(step, schema);
  if (!merged || merged === step.live) return { predicted: merged, evidence: 'local', problems: [] };
  const { predicted, problems } = isBuiltIn(step.ref.apiVersion)
    ? { predicted: withDefaults(asStored(merged, step.live, schema), step.live, schema), problems: [] }
    : customResource(step, merged, schema);
  // The server looks for conflicts before it moves `stringData` into `data`.
  const applied = isSecret(step.ref) ? merged : predicted;
  return { predicted, evidence: 'local', problems: [...conflicts(step, applied), ...problems] };
}

function customResource(
  step: Step,
  merged: KubeObject,
  schema: Schema | undefined,
): Pick<Verdict, 'problems'> & { predicted: KubeObject } {
  const stored = {
    ...omit(merged, ['status']),
    metadata: asStored({ ...merged, metadata: withoutNulls(merged.metadata) }, null, undefined).metadata,
  };
  if (!schema?.properties && !schema?.['x-kubernetes-preserve-unknown-fields']) {
    return { predicted: stored, problems: [] };
  }
  const { object, pruned, violations } = conform(stored, schema);
  const isStrict = step.write.mechanism === 'apply' || step.fieldValidation === 'Strict';
  const problems = [
    ...pruned.map((path) => (isStrict ? unknownField : droppedField)(step, formatPath(path))),
    ...[...violations, ...nullsLeft(step, merged, schema)]
      .filter(({ path }) => path[0] !== 'status')
      .map(({ path, fault }) =>
        problemOf('invalid-object', `${formatPath(path)} ${fault}`, {
          object: step.ref,
          path: formatPath(path),
          hint: "Make the object fit its definition's schema.",
        }),
      ),
  ];
  return { predicted: object, problems };
}

function nullsLeft(
  { write, live, submitted }: Step,
  pruned: KubeObject,
  schema: Schema,
): { path: Path; fault: string }[] {
  if (write.mechanism !== 'apply' || !live || !submitted) return [];
  const nulled = nulledByApply(mergeApplied(live, submitted, schema), pruned, schema);
  return nulled.map((path) => ({ path, fault: 'is emptied by the apply, which leaves null' }));
}

function conflicts(step: Step, applied: KubeObject): Problem[] {
  const { write, live, manager } = step;
  if (write.mechanism !== 'apply' || write.force || !live) return [];
  return conflictsBetween(live, applied, { ...write, manager })
    .map((conflict) => ({ ...conflict, path: formatPath(conflict.path) }))
    .filter(({ path }) => !path.includes(LAST_APPLIED))
    .map((conflict) => conflictProblem(step, conflict));
}
