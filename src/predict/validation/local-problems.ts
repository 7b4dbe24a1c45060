// What the server will refuse of a step, as far as that can be told without asking it.
import type { Step } from '../../intent/step.js';
import { repeatedItems } from '../../merge/apply-faults.js';
import { isBuiltIn } from '../../merge/built-in.js';
import type { Schema } from '../../merge/schema.js';
import { misfitsOf } from '../../merge/shape.js';
import { getIn, isList, type Json, type Place } from '../../objects/json.js';
import { pairLists } from '../../objects/list-pairs.js';
import { hasSameContent, type KubeObject } from '../../objects/object.js';
import { formatPath, type Segment } from '../../objects/path.js';
import { asWarning, isError, problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { immutableProblem } from '../immutable.js';
import { droppedField, unknownField } from '../refusals.js';
import type { Fault } from './fault.js';
import { frozenBreaches } from './frozen.js';
import { kindFaults } from './kinds.js';
import { metadataFaults } from './metadata.js';

const DOUBT = 'No dry run confirmed this.';

/** What is certain is an error, and what is not is a warning. */
export function localProblems(step: Step, predicted: KubeObject | null, schema: Schema | undefined): Problem[] {
  if (!predicted) return [];
  const misshapen = shapeProblems(step, schema);
  // The server cannot decode it, so it gets no further.
  if (misshapen.some(isError)) return misshapen;
  const invalid = newFaults(predicted, step.live).map((fault) => faultProblem(step, predicted, fault));
  return [...misshapen, ...invalid, ...frozenProblems(step, predicted)];
}

function shapeProblems(step: Step, schema: Schema | undefined): Problem[] {
  const { submitted, write, fieldValidation } = step;
  if (!submitted || !schema || !isBuiltIn(submitted.apiVersion)) return [];
  const { faults, unknownFields } = misfitsOf(submitted, schema);
  const isStrict = write.mechanism === 'apply' || fieldValidation === 'Strict';
  const reported = fieldValidation === 'Ignore' && !isStrict ? [] : unknownFields;
  const repeated = write.mechanism === 'apply' ? repeatedItems(submitted, schema) : [];
  const repeats = repeated.map((keys) => ({
    keys,
    message: 'repeats an earlier item, which a server-side apply refuses',
  }));
  return [
    ...[...faults, ...repeats].map((fault) => faultProblem(step, submitted, fault)),
    ...reported.map((keys) => (isStrict ? unknownField : droppedField)(step, pathTo(submitted, keys))),
  ];
}

/** What the live object shows to be allowed, by an older rule or another setting, is no fault. */
function newFaults(predicted: KubeObject, live: KubeObject | null): Fault[] {
  // Most objects do not change. Their metadata may yet grow too large, by the tool's record.
  const isUnchanged = live !== null && hasSameContent(live, predicted);
  const faultsOf = (object: KubeObject): Fault[] => [
    ...metadataFaults(object),
    ...(isUnchanged ? [] : kindFaults(object)),
  ];
  const faults = faultsOf(predicted);
  if (faults.length === 0 || !live) return faults;
  const tolerated = new Set(faultsOf(live).map(({ keys, message }) => `${pathTo(live, keys)} ${message}`));
  return faults.filter(({ keys, message }) => !tolerated.has(`${pathTo(predicted, keys)} ${message}`));
}

function faultProblem(step: Step, object: KubeObject, { keys, message, isDoubtful }: Fault): Problem {
  const path = pathTo(object, keys);
  const hint = isDoubtful ? `${DOUBT} The server's settings or admission may allow it.` : 'Correct the manifest.';
  const problem = problemOf('invalid-object', `${path} ${message}`, { object: step.ref, path, hint });
  return isDoubtful ? asWarning(problem) : problem;
}

function frozenProblems(step: Step, predicted: KubeObject): Problem[] {
  const { previous, live } = step;
  if (!live || step.write.mechanism === 'create') return [];
  const breaches = frozenBreaches({ previous, live, predicted, isReplacement: step.write.mechanism === 'replace' });
  return breaches.map(({ path, isCertain }) => {
    const problem = immutableProblem(step, path, predicted);
    return isCertain ? problem : asWarning({ ...problem, hint: `${DOUBT} ${problem.hint}` });
  });
}

/** With list items named by their keys, as elsewhere in a plan. */
function pathTo(object: Json, keys: Place): string {
  const segments = keys.map((key, depth): Segment => {
    const list = getIn(object, keys.slice(0, depth));
    return isList(list) ? (pairLists(list, list).pairs[Number(key)]?.segment ?? key) : key;
  });
  return formatPath(segments);
}
