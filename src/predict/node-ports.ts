import { isAside, type Step } from '../intent/step.js';
import { listAt, own, type Json } from '../objects/json.js';
import { describeRef, groupKindOf, type Ref } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';

function nodePortsOf(service: Json): Json[] {
  return listAt(service, 'spec', 'ports').flatMap((port) => own(port, 'nodePort') || []);
}

/** Two Services that ask for one free node port each pass their dry run. Call the result for each step, in order. */
export function nodePortLedger(): (step: Step) => Problem[] {
  const claimed = new Map<Json, Ref>();
  return (step) => {
    if (groupKindOf(step.ref) !== 'Service' || isAside(step)) return [];
    const asked = nodePortsOf(step.submitted).filter((port) => !nodePortsOf(step.live).includes(port));
    const problems = asked.flatMap((port) => {
      const holder = claimed.get(port);
      if (!holder) return [];
      const message = `the node port ${String(port)} goes to ${describeRef(holder)}, earlier in this command`;
      return [
        problemOf('invalid-object', message, {
          object: step.ref,
          path: 'spec.ports',
          hint: 'Give each Service its own.',
        }),
      ];
    });
    if (problems.length === 0) for (const port of asked) claimed.set(port, step.ref);
    return problems;
  };
}
