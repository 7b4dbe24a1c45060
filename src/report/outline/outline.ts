// All that text, Markdown and the page tell of a plan. They differ in how they draw it, and in nothing else.
import type { Plan } from '../../plan/types.js';
import { digestOf, type Digest } from '../digest/digest.js';
import type { Detail } from '../rows/row.js';
import { groupAlike } from './alike.js';
import { breaksIn, type Break } from './breaks.js';
import { distinctProblems, type SharedProblem } from './lists.js';
import { sectionsOf, type Section, type ShownChange } from './sections.js';

export interface Outline {
  readonly digest: Digest;
  readonly isFleet: boolean;
  readonly breaks: readonly Break[];
  readonly problems: readonly SharedProblem[];
  /** The odd clusters first. */
  readonly sections: readonly Section[];
  /** Whether the sections leave out anything that changes, or give it once for several objects. */
  readonly isFolded: boolean;
}

export const FOLDING_NOTE = 'Some of this is folded. -C -1 unfolds it, and -o diff gives every change in full.';

function isFolded({ shared, shownChanges, copies, hooks }: Section): boolean {
  const isAbridged = ({ like, change, rows }: ShownChange): boolean =>
    like !== undefined || (change.action !== 'update' && rows.some(({ gap }) => gap));
  return shared.length + copies.length > 0 || [...shownChanges, ...hooks].some(isAbridged);
}

export function outlineOf(plan: Plan, detail: Detail): Outline {
  const groups = groupAlike(plan.targets);
  const sections = sectionsOf(groups, detail);
  return {
    digest: digestOf(plan, groups),
    isFleet: plan.targets.length > 1,
    breaks: breaksIn(plan.targets),
    problems: distinctProblems(plan.targets),
    sections,
    isFolded: sections.some(isFolded),
  };
}
