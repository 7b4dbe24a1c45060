// What fails, breaks or trips a gate, and what is not known.
import { groupBy, type Group } from '../../objects/grouping.js';
import { keyOf, type Ref } from '../../objects/object.js';
import { counted } from '../../objects/text.js';
import { isError } from '../../plan/problems.js';
import { summarize } from '../../plan/summary.js';
import type { Plan } from '../../plan/types.js';
import { shortNameOf } from '../fields.js';
import { clusterModesOf } from '../modes.js';
import { breaksIn } from '../outline/breaks.js';
import { gateLists, uncheckedLines } from '../outline/gates.js';
import { distinctProblems, type SharedProblem } from '../outline/lists.js';
import { phrase, quote, someQuoted, type Phrase } from '../phrase.js';
import { hiddenText } from '../verdict.js';
import { clipped } from '../visible.js';
import { wherePhrase } from '../where.js';
import { countedObjects, entriesOf, named, type Entry, type Scope } from './entries.js';

const MESSAGE_WIDTH = 160;

function firstLine(text: string): Phrase {
  const [first = '', ...rest] = text.trim().split(/\r?\n/);
  // A line that ends in a colon only announces the next.
  const line = first.endsWith(':') ? `${first} ${rest[0]?.trim() ?? ''}` : first;
  return quote(clipped(line, MESSAGE_WIDTH));
}

function ofRun(text: Phrase): Entry {
  return { phrase: text, objects: [], targets: [] };
}

/** Problems of one code, told by the first. */
function problemEntry(all: Group<SharedProblem>, { reach }: Scope): Entry {
  const objectsOf = ({ problem, others }: SharedProblem): Ref[] => (problem.object ? [problem.object, ...others] : []);
  const [first] = all;
  const { problem } = first;
  const objects = all.flatMap(objectsOf);
  const targets = [...new Set(all.flatMap((one) => one.targets))];
  const subject = problem.object ? phrase`${countedObjects(objectsOf(first))}: ` : [];
  const others = all.length > 1 ? `, and ${all.length - 1} more like it` : '';
  const code = quote(`[${problem.code}]`);
  return {
    phrase: phrase`${subject}${firstLine(problem.message)} ${code}${others}${wherePhrase(targets, reach)}`,
    hint: isError(problem) && problem.hint ? firstLine(problem.hint) : undefined,
    objects,
    targets,
  };
}

export function problemEntries(scope: Scope): { readonly errors: Entry[]; readonly warnings: Entry[] } {
  const problems = distinctProblems(scope.targets);
  const warnings = problems.filter(({ problem }) => !isError(problem));
  return {
    errors: problems.filter(({ problem }) => isError(problem)).map((one) => problemEntry([one], scope)),
    warnings: groupBy(warnings, ({ problem }) => problem.code).map((all) => problemEntry(all, scope)),
  };
}

export function breakEntries({ targets: all, reach }: Scope): Entry[] {
  return breaksIn(all).map(({ object, when, lines, targets }) => ({
    phrase: phrase`${named(object)}: ${when}${wherePhrase(targets, reach)}`,
    hint: firstLine(lines[0] ?? ''),
    objects: [object],
    targets,
  }));
}

/** A line for each case, so that none is lost where the digest is unfolded. */
export function gateEntries(plan: Plan, state: 'tripped' | 'accepted'): Entry[] {
  const lists = gateLists(plan).filter((list) => list.state === state);
  const entries = lists.flatMap(({ gate, cases }) =>
    cases.map((line, rank) => ({ rank, entry: ofRun(phrase`${quote(gate)}, on ${quote(line)}`) })),
  );
  // Each gate is named before any is named again.
  return entries.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry);
}

export function driftEntries({ targets: all, reach }: Scope): Entry[] {
  const drifts = all.flatMap((target) =>
    target.drift.map((drift) => ({ drift, target, names: drift.fields.map(shortNameOf) })),
  );
  return groupBy(drifts, ({ drift, names }) => `${keyOf(drift)} ${names.join()}`).map((same) => {
    const [{ drift, names }] = same;
    const targets = same.map(({ target }) => target);
    const text = phrase`${named(drift)}: ${someQuoted(names, 4)}${wherePhrase(targets, reach)}`;
    return { phrase: text, objects: [drift], targets };
  });
}

function runsCode({ kind }: Ref): boolean {
  return kind === 'Job' || kind === 'Pod';
}

const BLIND_SPOTS: Readonly<Partial<Record<Plan['mode'], string>>> = {
  source: 'the live objects, and whether the server accepts the changes',
  'three-way': 'whether the server accepts the changes: there were no dry runs',
};

export function uncheckedEntries(plan: Plan, scope: Scope): Entry[] {
  const { targets, reach } = scope;
  const unplanned = targets.filter(({ complete }) => !complete);
  const rest = phrase`whatever could not be planned${wherePhrase(unplanned, reach)}`;
  const modes = clusterModesOf(plan);
  const blindSpots = modes.flatMap((mode) => {
    const blindSpot = BLIND_SPOTS[mode];
    if (!blindSpot) return [];
    return modes.length > 1 ? `for the part in ${mode} mode, ${blindSpot}` : blindSpot;
  });
  const hidden = hiddenText(summarize(targets));
  const hooks = new Set(targets.flatMap((target) => target.hooks.filter(runsCode).map(keyOf))).size;
  return [
    ...(unplanned.length > 0 ? [{ phrase: rest, objects: [], targets: unplanned }] : []),
    ...blindSpots.map((blindSpot) => ofRun([blindSpot])),
    ...uncheckedLines(plan).map((line) => ofRun(quote(line))),
    ...entriesOf(scope, {
      find: ({ unverified }) => (unverified === undefined ? [] : [firstLine(unverified)]),
      tell: (reason, changes) => phrase`${countedObjects(changes)}, unverified: ${reason}`,
    }),
    ...(hidden ? [ofRun([hidden])] : []),
    ...(hooks > 0 ? [ofRun([`what ${counted(hooks, 'hook does', 'hooks do')} when run`])] : []),
  ];
}
