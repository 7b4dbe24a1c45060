import { counted } from '../objects/text.js';
import { hasChanges, releaseChanges, summarize, willFail, type Summary } from '../plan/summary.js';
import { ACTIONS, EFFECTS, type Mode, type Plan } from '../plan/types.js';
import { brokenCount, isBreaking } from './outline/breaks.js';
import { uncheckedLines } from './outline/gates.js';
import { hookDiffs } from './outline/hooks.js';
import { visible } from './visible.js';
import { EFFECT_WORDS } from './wording.js';

export interface PlanVerdict {
  /** `stopped`: a gate that the plan was made with has tripped. `breaks`: something will stop working. */
  readonly state: 'incomplete' | 'fails' | 'stopped' | 'breaks' | 'changes' | 'unchanged';
  /** One line. It says "No changes" only of a plan that is complete and will succeed, and then with every reservation. */
  readonly line: string;
}

const GRAVEST_FIRST = ['incomplete', 'fails', 'stopped', 'breaks', 'changes'] as const;

export function verdictOf(plan: Plan): PlanVerdict {
  const { targets } = plan;
  const summary = summarize(targets);
  const failing = targets.filter(willFail).length;
  const broken = brokenCount(targets);
  const breaking = targets.filter(({ problems }) => problems.some(isBreaking)).length;
  const changing = hasChanges(targets);
  const tripped = [...new Set(plan.gates?.tripped.map(({ gate }) => visible(gate)))];
  const where = (count: number): string => (targets.length > 1 ? ` for ${count} of ${targets.length} targets` : '');
  const isSound = summary.incomplete + failing === 0;
  const reservations = reservationsOf(plan, summary, changing);
  const sentences = [
    summary.incomplete > 0 && `The plan is incomplete${where(summary.incomplete)}`,
    failing > 0 && `The command will fail${where(failing)}`,
    broken > 0 && `${counted(broken, 'object')} will break${where(breaking)}`,
    tripped.length > 0 && `${tripped.length > 1 ? 'Gates' : 'Gate'} tripped: ${tripped.join(', ')}`,
    changing && `Plan${clustersOf(plan)}: ${countsOf(plan, summary)}`,
    isSound && !changing && nothingText(plan, summary),
  ].filter(Boolean);
  const states = {
    incomplete: summary.incomplete > 0,
    fails: failing > 0,
    stopped: tripped.length > 0,
    breaks: broken > 0,
    changes: changing,
  };
  return {
    state: GRAVEST_FIRST.find((state) => states[state]) ?? 'unchanged',
    line: `${sentences.join('. ')}${reservations.length > 0 ? ` (${reservations.join('; ')})` : ''}.`,
  };
}

function nothingText({ targets }: Plan, { hiddenObjects, hiddenFields }: Summary): string {
  if (targets.every(({ placeholder }) => placeholder)) return 'Nothing was planned: there are no targets';
  return hiddenObjects + hiddenFields > 0 ? 'No changes shown' : 'No changes';
}

function clustersOf({ targets }: Plan): string {
  const all = new Set(targets.map(({ cluster }) => cluster)).size;
  const changing = new Set(targets.filter((target) => hasChanges([target])).map(({ cluster }) => cluster)).size;
  if (all === 1) return '';
  return changing === all ? ` for ${all} clusters` : ` for ${changing} of ${all} clusters`;
}

/** Effects lead: they are what a reviewer must not miss. */
function countsOf({ targets }: Plan, { effects, actions }: Summary): string {
  const releases = targets.flatMap((target) => target.releases).filter(releaseChanges).length;
  const effectCounts = EFFECTS.filter((effect) => effects[effect] > 0).map((effect) =>
    counted(effects[effect], ...EFFECT_WORDS[effect]),
  );
  const actionCounts = ACTIONS.filter((action) => action !== 'unchanged' && actions[action] > 0).map(
    (action) => `${actions[action]} to ${action}`,
  );
  const hooks = targets.reduce((sum, target) => sum + hookDiffs(target.hooks).length, 0);
  const others = [
    actionCounts.length === 0 && releases > 0 && counted(releases, 'release changes', 'releases change'),
    hooks > 0 && counted(hooks, 'new or changed hook'),
  ].filter((part) => typeof part === 'string');
  const work = [...actionCounts, ...others].join(', ') + (actionCounts.length > 0 ? '' : ', but no object');
  return effectCounts.length > 0 ? `${effectCounts.join(', ')}; ${work}` : work;
}

function reservationsOf(plan: Plan, summary: Summary, changing: boolean): string[] {
  const { mode, targets } = plan;
  const unchecked = uncheckedLines(plan).length;
  const accepted = plan.gates?.accepted.length ?? 0;
  const hooks = targets.reduce((sum, target) => sum + target.hooks.length, 0);
  const hasCluster = targets.some((target) => target.cluster !== null && target.complete);
  const hidden = hiddenText(summary);
  return [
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
    hasCluster && reservationOfMode(mode, changing),
  ].filter((part) => typeof part === 'string');
}

function reservationOfMode(mode: Mode, changing: boolean): string | undefined {
  if (mode === 'source') return 'sources only, live objects not compared';
  if (mode === 'three-way') return 'an estimate, without dry runs';
  return mode === 'full' && changing ? 'as if each object were replaced' : undefined;
}

function hiddenText({ hiddenObjects, hiddenFields }: Summary): string | undefined {
  const parts = [
    hiddenObjects > 0 && counted(hiddenObjects, 'changed object'),
    hiddenFields > 0 && counted(hiddenFields, 'changed field'),
  ].filter(Boolean);
  return parts.length > 0 ? `rules hid ${parts.join(' and ')}` : undefined;
}
