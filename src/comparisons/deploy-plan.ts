// Only the plan of a deploy can be expected or verified. Pure.
import { KplanError } from '../objects/errors.js';
import type { Plan } from '../plan/types.js';

export function wrongPlan(message: string): KplanError {
  return new KplanError('invalid-plan', message, {
    hint: 'Give it the file that --out saved when the deploy was planned.',
  });
}

/** What `--expect` saves is still the plan of a deploy. `lead` starts the error's message. */
export function refuseReport({ comparison }: Plan, lead = ''): void {
  if (comparison && comparison.kind !== 'expect') {
    throw wrongPlan(`${lead}that is a report of kplan ${comparison.kind}, and no plan of a deploy`);
  }
}
