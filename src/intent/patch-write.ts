import type { ThreeWay } from '../merge/merge-patch.js';
import type { Schema } from '../merge/schema.js';
import { threeWayStrategicPatch } from '../merge/strategic-diff.js';
import { PatchError } from '../merge/strategy.js';
import { isEmpty, type JsonObject } from '../objects/json.js';
import type { Ref } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import type { Write } from './step.js';

/** An empty patch is not sent. */
export function patchWrite(mechanism: 'merge-patch' | 'strategic-patch', patch: JsonObject): Write {
  return isEmpty(patch) ? { mechanism: 'none' } : { mechanism, patch };
}

export function strategicWrite(ref: Ref, states: ThreeWay, schema: Schema | undefined): Write {
  try {
    const doubts: string[] = [];
    const patch = threeWayStrategicPatch(states, schema, (reason) => doubts.push(reason));
    const write = patchWrite('strategic-patch', patch);
    return write.mechanism === 'strategic-patch' ? { ...write, doubt: doubts[0] } : write;
  } catch (error) {
    if (!(error instanceof PatchError)) throw error;
    const message = `the tool cannot compute a patch: ${error.message}`;
    const hint = 'Correct the manifest. If the fault is in the old one or in the live object, replace the object once.';
    return { mechanism: 'refuse', problem: problemOf('patch-failed', message, { object: ref, hint }) };
  }
}
