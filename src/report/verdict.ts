import { counted } from '../objects/text.js';
import { hasChanges, releaseChanges, summarize, willFail, type Summary } from '../plan/summary.js';
import { ACTIONS, EFFECTS, type Plan } from '../plan/types.js';
import { EFFECT_WORDS } from './wording.js';

export interface Verdict {
  readonly state: 'incomplete' | 'fails' | 'changes' | 'unchanged';
  /** One line. It says "No changes" only of a plan that is complete and will succeed, and then with every reservation. */
  readonly line: string;
}

export function verdictOf(plan: Plan): Verdict {
  const { targets } = plan;
  if (targets.length === 0) return { state: 'unchanged', line: 'Nothing was planned: there are no targets.' };
  const summary = summarize(targets);
  const failing = targets.filter(willFail).length;
  const changing = hasChanges(targets);
  const where = (count: number): string => (targets.length > 1 ? ` for ${count} of ${targets.length} targets` : '');
  const state = summary.incomplete > 0 ? 'incomplete' : failing > 0 ? 'fails' : changing ? 'changes' : 'unchanged';
  const reservations = reservationsOf(plan, summary, changing);
  const sentences = [
    summary.incomplete > 0 && `The plan is incomplete${where(summary.incomplete)}`,
    failing > 0 && `The command will fail${where(failing)}`,
    changing && `Plan${clustersOf(plan)}: ${countsOf(plan, summary)}`,
    state === 'unchanged' && (summary.hiddenObjects + summary.hiddenFields > 0 ? 'No changes shown' : 'No changes'),
  ].filter(Boolean);
  return { state, line: `${sentences.join('. ')}${reservations.length > 0 ? ` (${reservations.join('; ')})` : ''}.` };
}

function clustersOf({ targets }: Plan): string {
  const all = new Set(targets.map(({ cluster }) => cluster)).size;
  const changing = new Set(targets.filter((target) => hasChanges([target])).map(({ cluster }) => cluster)).size;
  return all === 1 ? '' : ` for ${changing === all ? all : `${changing} of ${all}`} clusters`;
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
  const work = actionCounts.join(', ') || `${counted(releases, 'release changes', 'releases change')}, but no object`;
  return effectCounts.length > 0 ? `${effectCounts.join(', ')}; ${work}` : work;
}

function reservationsOf({ mode, targets }: Plan, summary: Summary, changing: boolean): string[] {
  const hooks = targets.reduce((sum, target) => sum + target.hooks.length, 0);
  const hasCluster = targets.some((target) => target.cluster !== null && target.complete);
  const hidden = hiddenText(summary);
  return [
    summary.errors > 0 && counted(summary.errors, 'error'),
    summary.rejected > 0 && `${summary.rejected} rejected`,
    summary.notReached > 0 && `${summary.notReached} not reached`,
    summary.rolledBack > 0 && `${summary.rolledBack} rolled back`,
    summary.unverified > 0 && `${counted(summary.unverified, 'object')} unverified`,
    summary.drifted > 0 && `drift stays in ${counted(summary.drifted, 'object')}`,
    hidden,
    !changing && hooks > 0 && `${counted(hooks, 'hook')} to run`,
    summary.warnings > 0 && counted(summary.warnings, 'warning'),
    hasCluster && mode === 'source' && 'sources only, live objects not compared',
    hasCluster && mode === 'three-way' && 'an estimate, without dry runs',
    hasCluster && changing && mode === 'full' && 'as if each object were replaced',
  ].filter((part) => typeof part === 'string');
}

function hiddenText({ hiddenObjects, hiddenFields }: Summary): string | undefined {
  const parts = [
    hiddenObjects > 0 && counted(hiddenObjects, 'changed object'),
    hiddenFields > 0 && counted(hiddenFields, 'changed field'),
  ].filter(Boolean);
  return parts.length > 0 ? `rules hid ${parts.join(' and ')}` : undefined;
}
