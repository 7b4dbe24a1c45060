// One target of the approved plan against its partner in the new one. Pure.
import { groupBy } from '../../objects/grouping.js';
import { equal } from '../../objects/json.js';
import { keyOf } from '../../objects/object.js';
import { bareRef, inTarget } from '../../plan/about.js';
import { isByHand } from '../../plan/by-hand.js';
import type { ComparisonPart, TargetWithMode } from '../../plan/join.js';
import { isError } from '../../plan/problems.js';
import { isChanged } from '../../plan/summary.js';
import type { DepartingField, Departure, Mode, Problem, Target } from '../../plan/types.js';
import { NOTHING_FOUND } from '../findings.js';
import { placeholdersIn } from '../placeholders.js';
import { changeDeparture } from './changes.js';
import { commandDepartures, hookDepartures } from './hooks.js';
import { movedOf } from './moved.js';
import { paired } from './pairs.js';
import { releaseDepartures } from './releases.js';

/** An estimate foresees the same as an exact plan. The other modes compare other things. */
const FAMILIES: Readonly<Record<Mode, Mode>> = {
  server: 'server',
  'three-way': 'server',
  full: 'full',
  source: 'source',
};

export function compareTargets(approved: TargetWithMode, now: TargetWithMode): ComparisonPart {
  const where = inTarget(now);
  const placed = (departures: readonly Departure[]): Departure[] => departures.map((one) => ({ ...where, ...one }));
  if (FAMILIES[approved.mode] !== FAMILIES[now.mode]) {
    const message = `it was approved in ${approved.mode} mode, and is now planned in ${now.mode} mode`;
    return { ...NOTHING_FOUND, departures: placed([{ message, moved: 'options', fields: [] }]) };
  }
  const changes = paired(approved.changes, now.changes, keyOf);
  const departures = [
    ...(approved.complete ? [] : [{ message: 'the approved plan was incomplete', fields: [] }]),
    ...ruleDepartures(approved, now),
    ...releaseDepartures(approved.releases, now.releases),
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

function ruleDepartures({ plannedAt, rules: was = [] }: Target, { rules: is = [] }: Target): Departure[] {
  // An older plan has no record of its rules. What a new rule hides then shows in the objects.
  if (plannedAt === undefined && was.length === 0) return [];
  const fields = [
    ...was.filter((rule) => !is.includes(rule)).map((rule) => ({ path: 'rule', expected: rule })),
    ...is.filter((rule) => !was.includes(rule)).map((rule) => ({ path: 'rule', found: rule })),
  ];
  return fields.length > 0 ? [{ message: 'the rules have changed', moved: 'options', fields }] : [];
}

function driftDepartures(approved: Target, now: Target): Departure[] {
  return paired(approved.drift, now.drift, keyOf).flatMap(([was, is]): Departure[] => {
    const approvedEdits = was?.fields.filter(isByHand) ?? [];
    const edits = is?.fields.filter(isByHand) ?? [];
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
        object: bareRef(object),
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
    const moved = movedOf({ source: first.moved !== 'cluster', cluster: true });
    return { ...first, moved, fields: [...first.fields, ...further] };
  });
}

/** What an error means for the objects shows in their outcomes. */
function newBreaks(approved: readonly Problem[], now: readonly Problem[]): Departure[] {
  const keyOfProblem = ({ code, object, path }: Problem): string => `${code} ${object && keyOf(object)} ${path}`;
  const known = new Set(approved.map(keyOfProblem));
  return now
    .filter((problem) => problem.breaks && !isError(problem) && !known.has(keyOfProblem(problem)))
    .map(({ object, message }) => ({ object, message: `it will now break: ${message}`, fields: [] }));
}
