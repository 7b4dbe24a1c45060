// The hooks that were approved, Helm's and helmfile's, against those that will run now. Pure.
import type { Json } from '../../objects/json.js';
import { keyOf } from '../../objects/object.js';
import { bareRef } from '../../plan/about.js';
import type { DepartingField, Departure, Hook, Target } from '../../plan/types.js';
import { couldBe, hasPlaceholder } from '../placeholders.js';
import { fieldsBetween, paired } from './pairs.js';

export function hookDepartures(approved: readonly Hook[], now: readonly Hook[]): Departure[] {
  const settingsOf = ({ weight, deletePolicies }: Hook): Json => ({ weight, deletePolicies });
  return paired(approved, now, (hook) => `${hook.event} ${keyOf(hook)}`).flatMap(([was, is]): Departure[] => {
    const hook = is ?? was;
    if (!hook) return [];
    const departure = (words: string, fields: readonly DepartingField[] = []): Departure[] => [
      {
        object: bareRef(hook),
        release: hook.release,
        message: `this ${hook.event} hook ${words}`,
        moved: 'source',
        fields,
      },
    ];
    if (!was) return departure('will run, and was not approved');
    if (!is) return departure('was approved, and will not run');
    // A hook that equals the last revision's carries no manifest, and the other side's `before` is that revision's.
    const expected = was.after ?? (was.change && is.before);
    const found = is.after ?? (is.change && was.before);
    const fields = expected && found ? fieldsBetween(expected, found) : fieldsBetween(settingsOf(was), settingsOf(is));
    const isHidden = was.change !== undefined && is.change === undefined;
    return fields.length > 0 || isHidden ? departure('differs', fields) : [];
  });
}

export function commandDepartures(approved: Target, now: Target): Departure[] {
  const was = approved.commandHooks ?? [];
  const is = now.commandHooks ?? [];
  return paired(was, is, ({ event, release }) => `${event} ${release}`).flatMap(([old, hook]): Departure[] => {
    const sample = hook ?? old;
    if (!sample || (old && hook && maySayTheSame(old.command, hook.command))) return [];
    const fields = [{ path: 'command', expected: old?.command, found: hook?.command }];
    return [
      { release: sample.release, message: `a ${sample.event} hook of helmfile differs`, moved: 'source', fields },
    ];
  });
}

/** The values of variables are masked in a command, and another job has other variables. */
function maySayTheSame(one: string, other: string): boolean {
  return (
    one === other || (hasPlaceholder(one) && couldBe(one, other)) || (hasPlaceholder(other) && couldBe(other, one))
  );
}
