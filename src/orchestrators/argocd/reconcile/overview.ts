// What holds for all the clusters of a plan. Pure.
import { keysOfBoth, objectAt } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { isSecret } from '../../../objects/secret.js';
import { firstAndCount } from '../../../objects/text.js';
import type { Unchecked } from '../../../plan/types.js';
import { knownSecrets } from '../../../secrets/known.js';
import { textIn } from '../model/registrations.js';
import type { Scope } from '../model/scope.js';
import { SETTINGS, TELLING_KEYS } from '../model/settings.js';
import type { ObservedArgo } from '../observe.js';
import type { Part } from './order.js';

/** A parent's diff shows a child's values, and those end up in Secrets that another target holds. */
export function secretsAcross(parts: readonly Part[], { live }: Scope): readonly string[] {
  const steps = parts.flatMap(({ intent }) => intent.steps);
  const states = steps
    .filter(({ ref }) => isSecret(ref))
    .flatMap(({ previous, desired, live: stored }) => [previous, desired, stored]);
  const logins = [...live.values()].flatMap((secret) => ['password', 'bearerToken'].map((key) => textIn(secret, key)));
  const known = knownSecrets({
    objects: states.filter((object) => object !== null),
    values: parts.flatMap(({ unit }) => unit.values ?? []),
    texts: [...new Set([...logins.filter(Boolean), ...parts.flatMap(({ intent }) => intent.secrets ?? [])])],
    names: steps.map(({ ref }) => ref),
  });
  return known.texts;
}

export function reservationsAbout(
  parts: readonly Part[],
  { assumed }: ObservedArgo,
  { home, settings }: Scope,
): Unchecked[] {
  const edits = parts
    .filter(({ unit }) => unit.destination === home)
    .flatMap(({ intent }) => intent.steps)
    .filter(({ ref }) => ref.kind === 'ConfigMap' && ref.name === SETTINGS && ref.namespace === settings.namespace);
  const keys = edits
    .flatMap(({ previous, desired, live }) => changedKeys(previous ?? live, desired))
    .filter((key) => TELLING_KEYS.test(key));
  const ofSettings = {
    what: `what the new ${firstAndCount(keys, 2)} in ${SETTINGS} does to Applications`,
    reason: 'kplan goes by the live settings',
    gates: [],
  };
  return [...(parts.length > 0 ? assumed : []), ...(keys.length > 0 ? [ofSettings] : [])];
}

function changedKeys(before: KubeObject | null, after: KubeObject | null): string[] {
  const was = objectAt(before, 'data');
  const is = objectAt(after, 'data');
  return keysOfBoth(was, is).filter((key) => was[key] !== is[key]);
}
