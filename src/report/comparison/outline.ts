// All that every format tells of a comparison: the answer of `--expect`, `verify` or `drift`.
import { groupBy } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import { counted } from '../../objects/text.js';
import { isError } from '../../plan/problems.js';
import { willFail } from '../../plan/summary.js';
import type { Comparison, DepartingField, Departure, Moved, Plan, Problem } from '../../plan/types.js';
import { problemLines } from '../notices.js';
import type { Row } from '../rows/row.js';
import { changedRows } from '../rows/value-rows.js';
import { visible } from '../visible.js';
import { presentIn, refText, someOf, targetText } from '../wording.js';

export interface ComparisonOutline {
  readonly state: 'incomplete' | 'fails' | 'differs' | 'same';
  /** One line, in kplan's own words alone. */
  readonly verdict: string;
  /** What the signs of the rows mean. Empty if there are no rows. */
  readonly legend: string;
  readonly items: readonly Item[];
  /** Problems, gates, and what was not compared. Safe to show. */
  readonly notices: readonly string[];
}

/** One departure, for all the clusters that have it. Its texts are safe to show. */
export interface Item {
  readonly departure: Departure;
  readonly subject: string;
  /** Empty in a plan of one cluster. */
  readonly where: string;
  readonly message: string;
  readonly rows: readonly Row[];
}

const WORDS = {
  expect: {
    expected: 'approved',
    found: 'now',
    same: 'This is the plan that was approved',
    differs: 'This is not the plan that was approved',
  },
  verify: {
    expected: 'planned',
    found: 'in the cluster',
    same: 'The cluster is as the plan said',
    differs: 'The cluster is not as the plan said',
  },
  drift: { expected: 'released', found: 'in the cluster', same: 'No drift', differs: 'Drift' },
} as const;

const MOVED_WORDS: Readonly<Record<Moved, string>> = {
  source: 'the source moved',
  cluster: 'the cluster moved',
  both: 'the source and the cluster moved',
  options: "kplan's options changed",
};

const MOST_CLUSTERS = 5;

export function sideNamesOf({ kind }: Comparison): { readonly expected: string; readonly found: string } {
  return WORDS[kind];
}

export function comparisonOutline(plan: Plan, comparison: Comparison, context: number): ComparisonOutline {
  const isFleet = new Set(plan.targets.map(targetText)).size > 1;
  const alike = groupBy(comparison.departures, (one) => stringifyJson({ ...one, cluster: undefined }));
  const items = alike.map((same): Item => {
    const [departure] = same;
    const isOfTarget = !departure.object && !departure.release;
    return {
      departure,
      subject: subjectOf(departure, comparison),
      where: isFleet || isOfTarget ? someOf(same.map(targetText).filter(Boolean), MOST_CLUSTERS) : '',
      message: presentIn([visible(departure.message), departure.moved && MOVED_WORDS[departure.moved]]).join('; '),
      rows: departure.fields.flatMap((field) => rowsOf(field, context)),
    };
  });
  const { expected, found } = WORDS[comparison.kind];
  return {
    state: stateOf(plan, comparison),
    verdict: verdictOf(plan, comparison),
    legend: items.some(({ rows }) => rows.length > 0) ? `- is ${expected}, + is ${found}.` : '',
    items,
    notices: [
      ...problemLines(withTellingProblems(plan, comparison)),
      ...comparison.reservations.map((text) => `Not checked: ${visible(text)}`),
    ],
  };
}

function subjectOf({ object, release }: Departure, { kind }: Comparison): string {
  if (!object) return release ? `Release ${visible(release)}` : 'The plan';
  return refText(object) + (release && kind === 'drift' ? `, of the release ${visible(release)}` : '');
}

function rowsOf({ path, expected, found, manager, isBefore }: DepartingField, context: number): Row[] {
  // The field was to be removed, and what it holds now is not known.
  if (expected === undefined && found === undefined) return [];
  const rows = changedRows(`${visible(path)}:`, [expected, found], context);
  const note = presentIn([isBefore && 'before the deploy', manager && `set by ${visible(manager)}`]).join(', ');
  const firstAdded = rows.findIndex(({ sign }) => sign === '+');
  const noted = Math.max(0, firstAdded);
  return rows.map((row, index) => (note && index === noted ? { ...row, note } : row));
}

/** The warnings of an approved plan have been read, and a deleted object is among the departures. */
function withTellingProblems(plan: Plan, { kind }: Comparison): Plan {
  const isTold = (problem: Problem): boolean =>
    kind === 'expect' ? isError(problem) : problem.code !== 'release-object-missing';
  const targets = plan.targets.map((target) => ({
    ...target,
    problems: target.problems.filter(isTold),
    unchecked: kind === 'expect' ? undefined : target.unchecked,
  }));
  const tripped = plan.gates?.tripped.filter(({ gate }) => kind !== 'drift' || gate !== 'drift') ?? [];
  return { ...plan, targets, gates: plan.gates && { ...plan.gates, tripped } };
}

function stateOf({ targets }: Plan, { departures }: Comparison): ComparisonOutline['state'] {
  if (targets.some(({ complete }) => !complete)) return 'incomplete';
  if (targets.some(willFail)) return 'fails';
  return departures.length > 0 ? 'differs' : 'same';
}

function verdictOf(plan: Plan, comparison: Comparison): string {
  const { kind, departures, objects, uncheckedFields } = comparison;
  const isComplete = plan.targets.every(({ complete }) => complete);
  const same = isComplete ? WORDS[kind].same : 'Not everything could be compared, and nothing differs in the rest';
  const answer = departures.length > 0 ? `${WORDS[kind].differs}: ${tallyOf(plan, comparison)}` : same;
  const releases = plan.targets.flatMap((target) => target.releases).length;
  const hidden = plan.targets.some((target) => target.hidden);
  const remarks = presentIn([
    `${counted(objects, 'object')}${kind === 'drift' ? ` of ${counted(releases, 'release')}` : ''} compared`,
    kind !== 'drift' && `${counted(uncheckedFields, 'field')} could not be checked`,
    hidden && 'rules hid some',
  ]);
  return presentIn([
    `${answer} (${remarks.join('; ')}).`,
    !isComplete && departures.length > 0 && 'Not everything could be compared.',
    plan.targets.some(willFail) && 'The command will fail.',
  ]).join(' ');
}

function tallyOf({ targets }: Plan, { kind, departures }: Comparison): string {
  if (kind === 'drift') {
    const releases = new Set(departures.map(({ cluster, release }) => `${cluster} ${release}`)).size;
    const clusters = new Set(departures.map(({ cluster }) => cluster)).size;
    const where = targets.length > 1 ? `, on ${counted(clusters, 'cluster')}` : '';
    return `${counted(departures.length, 'object')} of ${counted(releases, 'release')} changed or deleted by hand${where}`;
  }
  const hasMoved = (part: Moved): boolean => departures.some(({ moved }) => moved === part);
  const source = hasMoved('source') || hasMoved('both');
  const cluster = hasMoved('cluster') || hasMoved('both');
  const reasons = presentIn([
    source && cluster && MOVED_WORDS.both,
    source && !cluster && MOVED_WORDS.source,
    cluster && !source && MOVED_WORDS.cluster,
    hasMoved('options') && MOVED_WORDS.options,
  ]);
  return [counted(departures.length, 'difference'), ...reasons].join(', and ');
}
