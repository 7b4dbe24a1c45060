import type { Step } from '../intent/step.js';
import { differences } from '../objects/differences.js';
import { contentOf, type KubeObject } from '../objects/object.js';
import { formatPath } from '../objects/path.js';
import { firstAndCount } from '../objects/text.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { MUTABLE_SPEC } from './validation/frozen.js';

export function saysImmutable(message: string): boolean {
  return /immutable|(may|can) ?not (be )?(change|update|modif|less than)|updates to .* are forbidden/i.test(message);
}

const MOST_NAMED = 5;

/** Names the changed fields under the one that the server blames, which can be as vague as `spec`. */
export function immutableProblem(step: Step, blamed: string, asked: KubeObject | null): Problem {
  const mutable = blamed === 'spec' ? MUTABLE_SPEC.get(step.ref.kind) : undefined;
  const isBlamed = (path: string): boolean =>
    path === blamed || path.startsWith(`${blamed}.`) || path.startsWith(`${blamed}[`);
  const changes = step.live && asked ? differences(contentOf(step.live), contentOf(asked)) : [];
  const changed = changes.map(({ path }) => formatPath(path)).filter((path) => isBlamed(path) && !mutable?.test(path));
  const named = changed.length > 0 ? changed : [blamed];
  const message = `${firstAndCount(named, MOST_NAMED)} ${named.length > 1 ? 'are' : 'is'} immutable`;
  return problemOf('immutable-field', message, {
    object: step.ref,
    path: blamed === 'spec' ? (named[0] ?? blamed) : blamed,
    hint: `Keep the old value, or delete the ${step.ref.kind} so that it is created anew.`,
  });
}
