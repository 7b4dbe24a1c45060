import { counted } from '../objects/text.js';
import { hasChanges, releaseChanges, summarize, willFail, type Summary } from '../plan/summary.js';
import { ACTIONS, type Mode, type Plan, type Target } from '../plan/types.js';
import { clusterModesOf } from './modes.js';
import { brokenCount, isBreaking } from './outline/breaks.js';
import { uncheckedLines } from './outline/gates.js';
import { hookDiffs } from './outline/hooks.js';
import { visible } from './visible.js';
import { reachOf, shareText, whereAndWhen } from './where.js';
import { presentIn } from './wording.js';

export interface PlanVerdict {
  /** `stopped`: a gate that the plan was made with has tripped. `breaks`: something will stop working. */
  readonly state: 'incomplete' | 'fails' | 'stopped' | 'breaks' | 'changes' | 'unchanged';
  /** One line. It says "No changes" only of a plan that is complete and will succeed, and then with every reservation. */
  readonly line: string;
  /** The end of that line: what there is to do, counted, and the reservations. Empty if nothing is counted. */
  readonly tally: string;
}

const GRAVEST_FIRST = ['incomplete', 'fails', 'stopped', 'breaks', 'changes'] as const;

export function verdictOf(plan: Plan): PlanVerdict {
  const { targets } = plan;
  const summary = summarize(targets);
  const reach = reachOf(targets);
  const incomplete = targets.filter(({ complete }) => !complete);
  const failing = targets.filter(willFail);
  const broken = brokenCount(targets);
  const breaking = targets.filter(({ problems }) => problems.some(isBreaking));
  const changing = hasChanges(targets);
  const tripped = [...new Set(plan.gates?.tripped.map(({ gate }) => visible(gate)))];
  const isSound = incomplete.length + failing.length === 0;
  const reservations = reservationsOf(plan, summary, changing);
  const ending = `${reservations.length > 0 ? ` (${reservations.join('; ')})` : ''}.`;
  const noTally = isSound ? nothingText(plan, summary) : '';
  const tally = changing ? tallyOf(targets) : noTally;
  const sentences = presentIn([
    incomplete.length > 0 && `The plan is incomplete${whereAndWhen(incomplete, reach)}`,
    failing.length > 0 && `The command will fail${whereAndWhen(failing, reach)}`,
    broken > 0 && `${counted(broken, 'object')} will break${whereAndWhen(breaking, reach)}`,
    tripped.length > 0 && `${tripped.length > 1 ? 'Gates' : 'Gate'} tripped: ${tripped.join(', ')}`,
    tally,
  ]);
  const states = {
    incomplete: summary.incomplete > 0,
    fails: failing.length > 0,
    stopped: tripped.length > 0,
    breaks: broken > 0,
    changes: changing,
  };
  return {
    state: GRAVEST_FIRST.find((state) => states[state]) ?? 'unchanged',
    line: sentences.join('. ') + ending,
    tally: tally ? tally + ending : '',
  };
}

function nothingText({ targets }: Plan, { hiddenObjects, hiddenFields }: Summary): string {
  if (targets.every(({ placeholder }) => placeholder)) return 'Nothing was planned: there are no targets';
  return hiddenObjects + hiddenFields > 0 ? 'No changes shown' : 'No changes';
}

/** What waits for a sync is counted apart. */
function tallyOf(targets: readonly Target[]): string {
  const reach = reachOf(targets);
  const changing = targets.filter((target) => hasChanges([target]));
  const told = (some: readonly Target[]): string =>
    countsOf(some) + (reach.noun === 'cluster' ? `, across ${shareText(some, reach)}` : '');
  const own = changing.filter(({ waitsForSync }) => !waitsForSync);
  const waiting = changing.filter(({ waitsForSync }) => waitsForSync);
  const ofMerge = own.length > 0 ? `Plan: ${told(own)}` : 'The merge itself changes nothing';
  return waiting.length > 0 ? `${ofMerge}. Waiting for a sync: ${told(waiting)}` : ofMerge;
}

function countsOf(targets: readonly Target[]): string {
  const { actions } = summarize(targets);
  const releases = targets.flatMap((target) => target.releases).filter(releaseChanges).length;
  const actionCounts = ACTIONS.filter((action) => action !== 'unchanged' && actions[action] > 0).map(
    (action) => `${actions[action]} to ${action}`,
  );
  const hooks = targets.reduce((sum, target) => sum + hookDiffs(target.hooks).length, 0);
  const others = presentIn([
    actionCounts.length === 0 && releases > 0 && counted(releases, 'release changes', 'releases change'),
    hooks > 0 && counted(hooks, 'new or changed hook'),
  ]);
  return [...actionCounts, ...others].join(', ') + (actionCounts.length > 0 ? '' : ', but no object');
}

function reservationsOf(plan: Plan, summary: Summary, changing: boolean): string[] {
  const { targets } = plan;
  const unchecked = uncheckedLines(plan).length;
  const accepted = plan.gates?.accepted.length ?? 0;
  const hooks = targets.reduce((sum, target) => sum + target.hooks.length, 0);
  const modes = clusterModesOf(plan);
  const ofModes = modes.flatMap((mode) => reservationOfMode(mode, changing) ?? []);
  const hidden = hiddenText(summary);
  return presentIn([
    summary.errors > 0 && counted(summary.errors, 'error'),
    summary.rejected > 0 && `${summary.rejected} rejected`,
    summary.notReached > 0 && `${summary.notReached} not reached`,
    summary.rolledBack > 0 && `${summary.rolledBack} rolled back`,
    summary.unverified > 0 && `${counted(summary.unverified, 'object')} unverified`,
    unchecked > 0 && `${counted(unchecked, 'thing')} not checked`,
    accepted > 0 && `${counted(accepted, 'case')} accepted`,
    summary.drifted > 0 && `drift stays in ${counted(summary.drifted, 'object')}`,
    hidden,
    !changing && hooks > 0 && `${counted(hooks, 'hook')} to run`,
    summary.warnings > 0 && counted(summary.warnings, 'warning'),
    ...ofModes.map((text) => (modes.length > 1 ? `in part ${text}` : text)),
  ]);
}

function reservationOfMode(mode: Mode, changing: boolean): string | undefined {
  if (mode === 'source') return 'sources only, live objects not compared';
  if (mode === 'three-way') return 'an estimate, without dry runs';
  return mode === 'full' && changing ? 'as if each object were replaced' : undefined;
}

export function hiddenText({ hiddenObjects, hiddenFields }: Summary): string | undefined {
  const parts = presentIn([
    hiddenObjects > 0 && counted(hiddenObjects, 'changed object'),
    hiddenFields > 0 && counted(hiddenFields, 'changed field'),
  ]);
  return parts.length > 0 ? `rules hid ${parts.join(' and ')}` : undefined;
}
