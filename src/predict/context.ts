// What the checks of one step have to go by.
import type { Cluster } from '../cluster/cluster.js';
import type { OptionalReads } from '../cluster/optional-reads.js';
import { isSent, type Step } from '../intent/step.js';
import { isBuiltIn } from '../merge/built-in.js';
import { CRD, kindDefinedBy, schemaIn } from '../merge/definitions.js';
import type { Schema } from '../merge/schema.js';
import { equal, type JsonObject } from '../objects/json.js';
import { groupKindOf, type KubeObject, type Ref } from '../objects/object.js';
import type { Mode } from '../plan/types.js';
import { estimate } from './estimate.js';
import type { Judged, Verdict } from './prediction.js';
import type { View } from './view.js';
import type { Written } from './written.js';

export interface StepContext {
  readonly cluster: Cluster;
  readonly mode: Exclude<Mode, 'source'>;
  readonly optional: OptionalReads;
  readonly view: View;
  /** What earlier steps have made of this step's own object. */
  readonly earlier: Written | undefined;
}

/** The schema that an earlier step gives a kind. */
export interface Redefinition {
  /** Undefined for a kind or version that is not served yet. */
  readonly before: Schema | undefined;
  readonly after: Schema;
}

/** What earlier steps have done to the definition of the object's kind. */
export async function definitionWritten(ref: Ref, view: View): Promise<Written | undefined> {
  if (isBuiltIn(ref.apiVersion)) return undefined;
  const defines = (crd: KubeObject | null): boolean => crd !== null && kindDefinedBy(crd) === groupKindOf(ref);
  return (await view.changed(CRD)).find(({ object, stored }) => defines(object ?? stored));
}

/** Undefined unless the schema is new or changed. */
export async function redefinitionOf(ref: Ref, view: View): Promise<Redefinition | undefined> {
  const definition = await definitionWritten(ref, view);
  if (!definition) return undefined;
  const before = schemaIn(definition.stored, ref.apiVersion);
  const after = schemaIn(definition.object, ref.apiVersion);
  return after && !equal(before as JsonObject | undefined, after as JsonObject) ? { before, after } : undefined;
}

export async function schemaFor({ ref, type }: Step, { cluster, view }: StepContext): Promise<Schema | undefined> {
  const redefinition = await redefinitionOf(ref, view);
  return redefinition?.after ?? (type && (await cluster.schemaOf(type))?.schema);
}

export async function estimateIn(step: Step, context: StepContext): Promise<Verdict> {
  const isMerged = step.write.mechanism !== 'none' && step.write.mechanism !== 'delete';
  return estimate(step, isMerged ? await schemaFor(step, context) : undefined);
}

/** Whether the step makes a new object, rather than change one. */
export function isCreation({ step, recreated }: Judged): boolean {
  return isSent(step) && (!step.live || recreated === true);
}
