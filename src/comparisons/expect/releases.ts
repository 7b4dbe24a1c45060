// The Helm releases that were approved, against those that are planned now. Pure.
import type { Json } from '../../objects/json.js';
import type { DepartingField, Departure, Release, ReleaseState } from '../../plan/types.js';
import { movedOf } from './moved.js';
import { fieldsBetween, paired } from './pairs.js';

export function releaseDepartures(approved: readonly Release[], now: readonly Release[]): Departure[] {
  return paired(approved, now, idOf).flatMap(([was, is]) => departureOf(was, is) ?? []);
}

export function idOf({ namespace, name }: Release): string {
  return `${namespace}/${name}`;
}

/** A revision's number is left out: a deploy that changed nothing has raised it too. */
function substanceOf({ chart, version, appVersion, values }: ReleaseState): Json {
  return { chart, version, ...(appVersion && { appVersion }), values };
}

function departureOf(was: Release | undefined, is: Release | undefined): Departure | undefined {
  const approved = was?.action ?? 'none';
  const now = is?.action ?? 'none';
  const sample = is ?? was;
  if (!sample || (approved === 'none' && now === 'none')) return undefined;
  const between = (side: 'before' | 'after'): DepartingField[] =>
    was?.[side] && is?.[side] ? fieldsBetween(substanceOf(was[side]), substanceOf(is[side])) : [];
  const after = between('after');
  const before = between('before').map((field): DepartingField => ({ ...field, isBefore: true }));
  if (approved === now && after.length + before.length === 0) return undefined;
  const hasComeOrGone = was !== undefined && is !== undefined && Boolean(was.before) !== Boolean(is.before);
  const isRedeployed = before.length > 0 || hasComeOrGone;
  return {
    release: idOf(sample),
    message: approved === now ? `the ${now} differs` : `the approved action was ${approved}, and now it is ${now}`,
    moved: movedOf({ source: after.length > 0 || !isRedeployed, cluster: isRedeployed }),
    fields: [...after, ...before],
  };
}
