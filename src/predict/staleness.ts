import type { Cluster, DryRunResult } from '../cluster/cluster.js';
import { hasCode, KplanError } from '../objects/errors.js';
import { equal } from '../objects/json.js';
import { contentOf, describeRef, hasGeneratedName, type KubeObject } from '../objects/object.js';
import type { Sendable } from './requests.js';

const CHANGED = 'changed-while-planning';
const ATTEMPTS = 3;

/** A dry run keeps the stored resourceVersion, so its answer shows whether the object is still as it was read. */
function suggestsChange({ live, write }: Sendable, result: DryRunResult): boolean {
  if (result.accepted) return (result.object.metadata.resourceVersion || undefined) !== live?.metadata.resourceVersion;
  const { code, reason, causes } = result.status;
  if (!live) return reason === 'AlreadyExists';
  return write.mechanism !== 'create' && (code === 404 || (code === 409 && causes.length === 0));
}

/** Throws if the object was edited between its read and its dry run, since the tool would now decide otherwise. */
export async function checkFreshness(step: Sendable, result: DryRunResult, cluster: Cluster): Promise<void> {
  if (step.isBookkeeping || hasGeneratedName(step.ref) || !suggestsChange(step, result)) return;
  const now = await cluster.get(step.type, step.ref);
  const content = (object: KubeObject | null): KubeObject | null => object && contentOf(object);
  const isSame = result.accepted
    ? equal(content(now), content(step.live))
    : now?.metadata.resourceVersion === step.live?.metadata.resourceVersion;
  if (isSame) return;
  throw new KplanError(CHANGED, `${describeRef(step.ref)} keeps changing while it is being planned`, {
    hint: 'Plan again once whatever is writing to it has finished.',
  });
}

export function isStaleness(error: unknown): boolean {
  return hasCode(error, CHANGED);
}

/** Plans again from the start, a few times, if an object changes under the plan. */
export async function untilSettled<T>(plan: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await plan();
    } catch (error) {
      if (attempt === ATTEMPTS || !isStaleness(error)) throw error;
    }
  }
}
