// One screen: will it succeed, what breaks or is lost, what changes, and what was not checked.
import { firstOfEach, type Group } from '../../objects/grouping.js';
import { keyOf } from '../../objects/object.js';
import { counted } from '../../objects/text.js';
import { isChanged } from '../../plan/summary.js';
import type { Plan, Target } from '../../plan/types.js';
import { phrase, plainText, type Phrase } from '../phrase.js';
import { verdictOf, type PlanVerdict } from '../verdict.js';
import { byClusterName, reachOf } from '../where.js';
import { exposures, permissions } from './access.js';
import { entriesOf, type Entry, type Scope, type Telling } from './entries.js';
import { fitted, type Topic, type WholeTopic } from './fit.js';
import { headlineOf } from './headline.js';
import { LINE_WIDTH, wrappedWords } from './layout.js';
import { isOnlyRelabelled, losses, reverts, unknownEffects, updates, withAction } from './objects.js';
import { oddClusterEntries } from './odd-clusters.js';
import { commandHookEntries, hookEntries, releaseEntries } from './releases.js';
import { schemas } from './schemas.js';
import { breakEntries, driftEntries, gateEntries, problemEntries, uncheckedEntries } from './troubles.js';
import { images, replicas, resources, restarts } from './workloads.js';

export interface Digest {
  /** Whether it will succeed. Empty where the verdict says all there is to say. */
  readonly headline: string;
  /** The plan's release, if it has just one. More are a topic. */
  readonly release?: Phrase;
  readonly topics: readonly Topic[];
  readonly verdict: PlanVerdict;
}

const MOST_LINES = 30;

/** Takes the plan's targets as `groupAlike` groups them. */
export function digestOf(plan: Plan, groups: readonly Group<Target>[]): Digest {
  const scope = { targets: plan.targets.toSorted(byClusterName), reach: reachOf(plan.targets) };
  const verdict = verdictOf(plan);
  const releases = releaseEntries(scope);
  const sole = releases.length === 1 ? releases[0] : undefined;
  const release = sole && phrase`Release ${sole.phrase}`;
  const topics = topicsOf(plan, scope, { releases: sole ? [] : releases, odd: oddClusterEntries(groups) });
  const isQuiet = verdict.state === 'unchanged' && topics.length === 0 && !release;
  const headline = isQuiet ? '' : headlineOf(plan, scope.reach);
  const frame = [...wrappedWords(`${headline} ${plainText(release ?? [])}`, LINE_WIDTH), '', '', verdict.line];
  return { headline, release, topics: fitted(topics, MOST_LINES - frame.length), verdict };
}

/** For a format that leads with one line: whether it will succeed, and how much there is to do. */
export function titleOf({ headline, verdict }: Digest): string {
  return verdict.state === 'unchanged' ? verdict.line : `${headline} ${verdict.tally}`.trimEnd();
}

function topicsOf(plan: Plan, scope: Scope, { releases, odd }: Record<'releases' | 'odd', Entry[]>): WholeTopic[] {
  const told = (telling: Telling): Entry[] => entriesOf(scope, telling);
  const { errors, warnings } = problemEntries(scope);
  const topics: WholeTopic[] = [
    { label: 'Errors', tone: 'grave', entries: errors },
    { label: 'Gates', tone: 'grave', entries: gateEntries(plan, 'tripped'), isOnlyHere: true },
    { label: 'Breaks', tone: 'grave', entries: breakEntries(scope) },
    { label: 'Loses data', tone: 'grave', entries: told(losses), isNeverCut: true },
    { label: 'Deletes', tone: 'notice', entries: told(withAction('delete')) },
    { label: 'Replaces', tone: 'notice', entries: told(withAction('replace')) },
    { label: 'Reverts', tone: 'notice', entries: told(reverts) },
    { label: 'Warnings', tone: 'notice', entries: warnings },
    { label: 'Odd ones', tone: 'notice', entries: odd },
    { label: 'Releases', tone: 'plain', entries: releases },
    { label: 'Images', tone: 'plain', entries: told(images) },
    { label: 'Replicas', tone: 'plain', entries: told(replicas) },
    { label: 'Resources', tone: 'plain', entries: told(resources) },
    { label: 'Restarts', tone: 'plain', entries: told(restarts) },
    { label: 'Allows', tone: 'notice', entries: told(permissions) },
    { label: 'Exposes', tone: 'notice', entries: told(exposures) },
    { label: 'Effects', tone: 'notice', entries: told(unknownEffects) },
    { label: 'Creates', tone: 'plain', entries: told(withAction('create')) },
    { label: 'Orphans', tone: 'plain', entries: told(withAction('orphan')) },
    { label: 'Schemas', tone: 'plain', entries: told(schemas) },
    { label: 'Updates', tone: 'plain', entries: told(updates) },
    { label: 'Hooks', tone: 'plain', entries: [...hookEntries(scope), ...commandHookEntries(scope)] },
    { label: '', tone: 'plain', entries: relabelledEntries(scope) },
    { label: 'Drift stays', tone: 'plain', entries: driftEntries(scope) },
    { label: 'Accepted', tone: 'notice', entries: gateEntries(plan, 'accepted'), isOnlyHere: true },
    { label: 'Not checked', tone: 'notice', entries: uncheckedEntries(plan, scope), isOnlyHere: true },
  ];
  return topics.filter(({ entries }) => entries.length > 0);
}

function relabelledEntries({ targets: all }: Scope): Entry[] {
  const targets = all.filter(({ changes }) => changes.some(isOnlyRelabelled));
  const objects = firstOfEach(
    targets.flatMap(({ changes }) => changes.filter(isOnlyRelabelled)),
    keyOf,
  );
  const hasOthers = all.some(({ changes }) => changes.some((change) => isChanged(change) && !isOnlyRelabelled(change)));
  const more = hasOthers ? 'more ' : '';
  const count = counted(objects.length, `${more}object changes only in its`, `${more}objects change only in their`);
  return objects.length > 0 ? [{ phrase: [`${count} version labels`], objects, targets }] : [];
}
