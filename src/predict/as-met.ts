// A step on an object that an earlier step has written.
import { creatingWrite, isDeployed, type Step } from '../intent/step.js';
import { withOwnersAfter } from '../merge/server-side.js';
import type { KubeObject } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { schemaFor, type StepContext } from './context.js';
import type { Written } from './written.js';

/** The step as the tool will decide it, once it finds the object so. */
export async function asMet(planned: Step, earlier: Written, context: StepContext): Promise<Step> {
  const { ref, type, decideOver } = planned;
  const live = await liveAfter(earlier, planned, context);
  const schema = decideOver && live && type ? await context.cluster.schemaOf(type) : undefined;
  const step = { ...planned, live, ...decideOver?.(live, schema) };
  const problem = clashOf(step, earlier.by.step);
  const isConverted = live !== null && step.submitted !== null && earlier.ref.apiVersion !== ref.apiVersion;
  return {
    ...step,
    ...(problem && { write: { mechanism: 'refuse', problem } }),
    ...(isConverted && { unverified: `an earlier step writes it as ${earlier.ref.apiVersion}` }),
  };
}

async function liveAfter({ object, by }: Written, step: Step, context: StepContext): Promise<KubeObject | null> {
  if (!object) return null;
  const live = { ...object, apiVersion: step.ref.apiVersion };
  const { manager, submitted } = by.step;
  const write = by.recreated ? creatingWrite(by.step.write) : by.step.write;
  // Only the dry run of the apply itself says who owns what after it.
  if (write.mechanism !== 'apply' || by.evidence === 'server' || !submitted) return live;
  const applied = { before: by.recreated ? null : by.step.live, submitted, after: live };
  return withOwnersAfter(applied, { ...write, manager }, await schemaFor(step, context));
}

function clashOf(step: Step, earlier: Step): Problem | undefined {
  const { live, ref } = step;
  const { mechanism } = step.write;
  if (mechanism === 'create' && live) {
    const isTwin = isDeployed(step) && isDeployed(earlier) && step.release === earlier.release;
    const message = `this command will have created it by then${earlier.source ? `, from ${earlier.source}` : ''}`;
    const hint = 'Define it once, or give one of the two another name.';
    return problemOf(isTwin ? 'duplicate-object' : 'already-exists', message, { object: ref, hint });
  }
  const needsObject = mechanism === 'replace' || mechanism.endsWith('-patch');
  if (!needsObject || live) return undefined;
  return problemOf('not-found', 'this command will have deleted it by then', { object: ref });
}
