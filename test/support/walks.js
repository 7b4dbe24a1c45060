// Walks through steps whose own verdicts are given, with the checks that read the view, over a cluster of plain data.
import { optionalReads } from '../../src/cluster/optional-reads.js';
import { withAdmission } from '../../src/predict/admission/admission.js';
import { withAllocations } from '../../src/predict/allocations.js';
import { withNeeds } from '../../src/predict/needs.js';
import { quotaCharges } from '../../src/predict/quota.js';
import { walk } from '../../src/predict/walk.js';
import { SERVED, stepOf } from './steps.js';

/** A step that the server accepts as it is. `step` and `verdict` have the last word. */
export function judged(object, step, verdict) {
  return { step: stepOf(object, step), predicted: object, evidence: 'server', problems: [], ...verdict };
}

export function deleting(object, step) {
  return judged(
    object,
    { live: object, desired: null, submitted: null, write: { mechanism: 'delete' }, ...step },
    { predicted: null },
  );
}

/** The predictions. `objects` are what the cluster holds. */
export function walked(verdicts, objects = []) {
  const isIn = (type, namespace) => (object) =>
    object.kind === type.kind && (!namespace || object.metadata.namespace === namespace);
  const stored = {
    get: async (type, { namespace, name }) =>
      objects.filter(isIn(type, namespace)).find(({ metadata }) => metadata.name === name) ?? null,
    list: async (type, namespace) => objects.filter(isIn(type, namespace)),
  };
  const steps = verdicts.map(({ step }) => step);
  const optional = optionalReads();
  const judge = async (step, view) => {
    const context = { cluster: { discover: async () => SERVED }, mode: 'server', optional, view };
    const admitted = await withAdmission(verdicts[steps.indexOf(step)], context);
    return withAllocations(await withNeeds(admitted, view), context);
  };
  return walk(steps, { stored, judge, charge: quotaCharges(steps, stored, optional) });
}
