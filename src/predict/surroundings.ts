import type { Step } from '../intent/step.js';
import { CRD, kindDefinedBy, schemaIn } from '../merge/definitions.js';
import type { Schema } from '../merge/schema.js';
import { equal } from '../objects/json.js';
import { groupKindOf, keyOf, type KubeObject, type Ref } from '../objects/object.js';

/** What the steps before one step will have done, which a dry run of it cannot see. */
export interface Surroundings {
  /** Whether an earlier step creates this object. */
  creates(ref: Ref): boolean;
  /** The earlier creations whose name is quoted in, or ends, a message. */
  createdAndNamedIn(message: string): Ref[];
  /** The schema that an earlier step gives this step's kind, where that is new or changed. */
  readonly redefinition: Redefinition | undefined;
}

export interface Redefinition {
  /** Undefined for a kind or version that is not served yet. */
  readonly before: Schema | undefined;
  readonly after: Schema;
}

/** Gives the surroundings of the step at any index. */
export function surveySteps(steps: readonly Step[]): (index: number) => Surroundings {
  const created = new Map<string, { readonly ref: Ref; readonly index: number }>();
  const definitions = new Map<string, { readonly step: Step; readonly index: number }>();
  steps.forEach((step, index) => {
    if (!step.submitted || ['none', 'refuse'].includes(step.write.mechanism)) return;
    if (!step.live && !created.has(keyOf(step.ref))) created.set(keyOf(step.ref), { ref: step.ref, index });
    if (groupKindOf(step.ref) === CRD) definitions.set(kindDefinedBy(step.submitted), { step, index });
  });

  const redefinitionAt = (index: number): Redefinition | undefined => {
    const ref = steps[index]?.ref;
    const definition = ref && definitions.get(groupKindOf(ref));
    if (!ref || !definition || definition.index >= index) return undefined;
    const [before, after] = [definition.step.live, definition.step.submitted].map((crd) =>
      schemaIn(crd, ref.apiVersion),
    );
    return after && !equal(before as KubeObject | undefined, after as KubeObject) ? { before, after } : undefined;
  };
  return (index) => ({
    creates: (ref) => (created.get(keyOf(ref))?.index ?? Infinity) < index,
    createdAndNamedIn: (message) => {
      const names = new Set(message.split(/[\s"/]+/));
      return [...created.values()]
        .filter((earlier) => earlier.index < index && names.has(earlier.ref.name))
        .map(({ ref }) => ref);
    },
    redefinition: redefinitionAt(index),
  });
}
