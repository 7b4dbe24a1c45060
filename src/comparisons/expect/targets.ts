// One target of the approved plan against its partner in the new one. Pure.
import { differences } from '../../objects/differences.js';
import { groupBy } from '../../objects/grouping.js';
import { equal, type Json } from '../../objects/json.js';
import { keyOf, type Ref } from '../../objects/object.js';
import { formatPath } from '../../objects/path.js';
import { isByHand } from '../../plan/by-hand.js';
import { UNKNOWN } from '../../plan/placeholders.js';
import { isError } from '../../plan/problems.js';
import { isChanged } from '../../plan/summary.js';
import type {
  Comparison,
  DepartingField,
  Departure,
  Hook,
  Mode,
  Problem,
  Release,
  ReleaseState,
  Target,
} from '../../plan/types.js';
import { NOTHING_FOUND } from '../clusters.js';
import { couldBe, hasPlaceholder, placeholdersIn } from '../placeholders.js';
import { bothMoved, changeDeparture } from './changes.js';

type Planned = Target & { readonly mode: Mode };

/** An estimate foresees the same as an exact plan. The other modes compare other things. */
const FAMILIES: Readonly<Record<Mode, Mode>> = {
  server: 'server',
  'three-way': 'server',
  full: 'full',
  source: 'source',
};

export function compareTargets(approved: Planned, now: Planned): Omit<Comparison, 'kind'> {
  const where = { ...(now.cluster && { cluster: now.cluster }), ...(now.profile && { profile: now.profile }) };
  const placed = (departures: readonly Departure[]): Departure[] => departures.map((one) => ({ ...where, ...one }));
  if (FAMILIES[approved.mode] !== FAMILIES[now.mode]) {
    const message = `it was approved in ${approved.mode} mode, and is now planned in ${now.mode} mode`;
    return { ...NOTHING_FOUND, departures: placed([{ message, moved: 'options', fields: [] }]) };
  }
  const changes = paired(approved.changes, now.changes, keyOf);
  const departures = [
    ...(approved.complete ? [] : [{ message: 'the approved plan was incomplete', fields: [] }]),
    ...ruleDepartures(approved, now),
    ...paired(approved.releases, now.releases, idOf).flatMap(([was, is]) => releaseDepartures(was, is)),
    ...byObject([...changes.flatMap(([was, is]) => changeDeparture(was, is) ?? []), ...driftDepartures(approved, now)]),
    ...hookDepartures(approved.hooks, now.hooks),
    ...commandDepartures(approved, now),
    ...newBreaks(approved.problems, now.problems),
  ];
  const states = [...approved.changes.filter(isChanged), ...approved.hooks].map(({ after }) => after);
  const values = approved.releases.map(({ action, after }) => (action === 'none' ? undefined : after?.values));
  return {
    departures: placed(departures),
    objects: changes.length,
    uncheckedFields: [...states, ...values].reduce<number>((sum, state) => sum + placeholdersIn(state), 0),
    reservations:
      approved.plannedAt || !now.rules ? [] : ['the approved plan does not say which rules it was made with'],
  };
}

/** Items with the same key, in turn: objects with generated names may share one. */
function paired<T>(
  approved: readonly T[],
  now: readonly T[],
  keyOfItem: (item: T) => string,
): (readonly [T | undefined, T | undefined])[] {
  const isApproved = new Set(approved);
  return groupBy([...now, ...approved], keyOfItem).flatMap((same) => {
    const was = same.filter((item) => isApproved.has(item));
    const is = same.filter((item) => !isApproved.has(item));
    return Array.from({ length: Math.max(was.length, is.length) }, (_, index) => [was[index], is[index]] as const);
  });
}

function idOf({ namespace, name }: Release): string {
  return `${namespace}/${name}`;
}

function refIn({ apiVersion, kind, namespace, name }: Ref): Ref {
  return { apiVersion, kind, ...(namespace && { namespace }), name };
}

/** What was unknown when it was approved may be anything now. */
function fieldsBetween(expected: Json | undefined, found: Json | undefined): DepartingField[] {
  return differences(expected, found)
    .filter(({ before }) => before !== UNKNOWN)
    .map(({ path, before, after }) => ({ path: formatPath(path), expected: before, found: after }));
}

function ruleDepartures({ plannedAt, rules: was = [] }: Target, { rules: is = [] }: Target): Departure[] {
  // An older plan has no record of its rules. What a new rule hides then shows in the objects.
  if (plannedAt === undefined && was.length === 0) return [];
  const fields = [
    ...was.filter((rule) => !is.includes(rule)).map((rule) => ({ path: 'rule', expected: rule })),
    ...is.filter((rule) => !was.includes(rule)).map((rule) => ({ path: 'rule', found: rule })),
  ];
  return fields.length > 0 ? [{ message: 'the rules have changed', moved: 'options', fields }] : [];
}

/** A revision's number is left out: a deploy that changed nothing has raised it too. */
function substanceOf(state: ReleaseState | null | undefined): Json | undefined {
  if (!state) return undefined;
  const { chart, version, appVersion, values } = state;
  return { chart, version, ...(appVersion && { appVersion }), values };
}

function releaseDepartures(was: Release | undefined, is: Release | undefined): Departure[] {
  const actions = [was, is].map((release) => release?.action ?? 'none');
  const sample = is ?? was;
  if (!sample || actions.every((action) => action === 'none')) return [];
  const between = (side: 'before' | 'after'): DepartingField[] =>
    was?.[side] && is?.[side] ? fieldsBetween(substanceOf(was[side]), substanceOf(is[side])) : [];
  const after = between('after');
  const before = between('before').map((field): DepartingField => ({ ...field, isBefore: true }));
  const [approved, now] = actions;
  if (approved === now && after.length + before.length === 0) return [];
  const isRedeployed = before.length > 0 || (was && is && !was.before !== !is.before);
  return [
    {
      release: idOf(sample),
      message: approved === now ? `the ${now} differs` : `the approved action was ${approved}, and now it is ${now}`,
      moved: bothMoved(after.length > 0 || !isRedeployed, isRedeployed === true),
      fields: [...after, ...before],
    },
  ];
}

function driftDepartures(approved: Target, now: Target): Departure[] {
  return paired(approved.drift, now.drift, keyOf).flatMap(([was, is]): Departure[] => {
    const [approvedEdits = [], edits = []] = [was, is].map((drift) => drift?.fields.filter(isByHand));
    const fields = paired(approvedEdits, edits, ({ path }) => path).flatMap(([old, edit]): DepartingField[] => {
      const expected = old ? old.live : edit?.desired;
      const found = edit ? edit.live : old?.desired;
      const path = (edit ?? old)?.path ?? '';
      return equal(expected, found) ? [] : [{ path, expected, found, manager: edit?.manager }];
    });
    const object = is ?? was;
    if (!object || fields.length === 0) return [];
    return [
      {
        object: refIn(object),
        message: 'it has been edited, and the deploy leaves that in place',
        moved: 'cluster',
        fields,
      },
    ];
  });
}

/** An object's change and its drift, told together. */
function byObject(departures: readonly Departure[]): Departure[] {
  return groupBy(departures, (one) => (one.object?.name ? keyOf(one.object) : one)).map(([first, drift]) => {
    const told = new Set(first.fields.map(({ path }) => path));
    const further = drift?.fields.filter(({ path }) => !told.has(path)) ?? [];
    if (further.length === 0) return first;
    return { ...first, moved: bothMoved(first.moved !== 'cluster', true), fields: [...first.fields, ...further] };
  });
}

function hookDepartures(approved: readonly Hook[], now: readonly Hook[]): Departure[] {
  const settingsOf = ({ weight, deletePolicies }: Hook): Json => ({ weight, deletePolicies });
  return paired(approved, now, (hook) => `${hook.event} ${keyOf(hook)}`).flatMap(([was, is]): Departure[] => {
    const hook = is ?? was;
    if (!hook) return [];
    const departure = (verdict: string, fields: readonly DepartingField[] = []): Departure[] => [
      {
        object: refIn(hook),
        release: hook.release,
        message: `this ${hook.event} hook ${verdict}`,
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

function commandDepartures(approved: Target, now: Target): Departure[] {
  const [was = [], is = []] = [approved, now].map(({ commandHooks }) => commandHooks);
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

/** What an error means for the objects shows in their outcomes. */
function newBreaks(approved: readonly Problem[], now: readonly Problem[]): Departure[] {
  const keyOfProblem = ({ code, object, path }: Problem): string => `${code} ${object && keyOf(object)} ${path}`;
  const known = new Set(approved.map(keyOfProblem));
  return now
    .filter((problem) => problem.breaks && !isError(problem) && !known.has(keyOfProblem(problem)))
    .map(({ object, message }) => ({ object, message: `it will now break: ${message}`, fields: [] }));
}
