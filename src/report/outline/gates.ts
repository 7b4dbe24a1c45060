// What tripped the gates, what is accepted, and what went unchecked: each thing once, for all its targets.
import { groupBy, type Group } from '../../objects/grouping.js';
import { keyOf } from '../../objects/object.js';
import { compareNaturally } from '../../objects/natural-order.js';
import { apartFromRunWide } from '../../plan/run-wide.js';
import type { AcceptedCase, GateCase, Plan, Unchecked } from '../../plan/types.js';
import { visible } from '../visible.js';
import { presentIn, refText, someOf, targetText } from '../wording.js';

const MOST_TARGETS = 3;

interface GateList {
  readonly gate: string;
  readonly state: 'tripped' | 'accepted';
  /** Safe to show. */
  readonly cases: readonly string[];
}

type InTarget = Pick<GateCase, 'cluster' | 'profile'>;

/** In a plan of several targets: ` in [a], [b]`. Nothing for what concerns the whole run. */
function whereText(cases: readonly InTarget[], { targets }: Plan): string {
  const names = [...new Set(cases.map(targetText))]
    .filter(Boolean)
    .sort(compareNaturally)
    .map((name) => `[${name}]`);
  return targets.length > 1 && names.length > 0 ? ` in ${someOf(names, MOST_TARGETS)}` : '';
}

type AnyCase = GateCase & Partial<AcceptedCase>;

/** The tripped gates first. */
export function gateLists(plan: Plan): GateList[] {
  const keyOfLine = ({ object, code, detail, reason }: AnyCase): string =>
    JSON.stringify([object && keyOf(object), code, detail, reason]);
  const listsOf = (state: GateList['state']): GateList[] =>
    groupBy<AnyCase>(plan.gates?.[state] ?? [], ({ gate }) => gate).map((ofGate) => ({
      gate: visible(ofGate[0].gate),
      state,
      cases: groupBy(ofGate, keyOfLine).map((same) => caseText(same, plan)),
    }));
  return [...listsOf('tripped'), ...listsOf('accepted')];
}

/** One case, in all the targets that have it. */
function caseText(same: Group<AnyCase>, plan: Plan): string {
  const [{ object, code, gate, detail, reason }] = same;
  const about = presentIn([code !== gate && code && `[${visible(code)}]`, object && refText(object)]).join(' ');
  const remarks = presentIn([detail, reason]).map((text) => visible(text.trim().replace(/\s+/g, ' ')));
  return [`${about || 'this run'}${whereText(same, plan)}`, ...remarks].join(': ');
}

/** `which objects are deleted with X: no permission to list y`. Safe to show. */
export function uncheckedLines(plan: Plan): string[] {
  const { targets, unchecked: runWide } = apartFromRunWide(plan.targets);
  const all: (Unchecked & InTarget)[] = [
    ...runWide,
    ...targets.flatMap(({ cluster, profile, unchecked = [] }) =>
      unchecked.map((one) => ({ ...one, cluster: cluster ?? undefined, profile })),
    ),
  ];
  return groupBy(all, ({ what, reason }) => `${what}\n${reason}`).map(
    (same) => `${visible(same[0].what)}${whereText(same, plan)}: ${visible(same[0].reason)}`,
  );
}
