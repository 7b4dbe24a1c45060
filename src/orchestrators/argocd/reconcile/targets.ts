// A target for each cluster, and a second for what waits there.
import pLimit from 'p-limit';
import type { Destination } from '../../../gitops/destination.js';
import { definitionsIn } from '../../../intent/join.js';
import type { Intent } from '../../../intent/step.js';
import { firstOfEach } from '../../../objects/grouping.js';
import { incompleteTarget } from '../../../plan/incomplete.js';
import type { Problem } from '../../../plan/types.js';
import type { PlannedTarget } from '../../../planner/gating.js';
import { planStage, type Stage } from '../../../planner/target.js';
import { RESOURCES_FINALIZER } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import type { ObservedArgo } from '../observe.js';
import { joinedParts } from './join.js';
import type { Part } from './order.js';
import { reservationsAbout, secretsAcross } from './overview.js';

const CLUSTERS_AT_ONCE = 8;

interface Pass {
  readonly now: readonly Part[];
  readonly later: readonly Part[];
  readonly observed: ObservedArgo;
  /** The ids of the units whose sync is known to fail. */
  readonly failing: ReadonlySet<string>;
}

export async function predicted(pass: Pass, scope: Scope): Promise<{ stages: Stage[]; targets: PlannedTarget[] }> {
  const { now, later, observed, failing } = pass;
  const { home, options, host } = scope;
  const all = [...now, ...later];
  const secrets = options.showSecrets ? [] : secretsAcross(all, scope);
  const reservations = reservationsAbout(all, observed, scope);
  host.progress({ activity: `Checking ${all.flatMap(({ intent }) => intent.steps).length} objects` });
  const places = new Set(all.map(({ unit }) => unit.destination));
  const opened = [...places].filter((place) => typeof place !== 'string');
  const showsHome = places.has(home) || opened.length === 0 || reservations.length > 0;

  const stagesOn = async (destination: Destination): Promise<Stage[]> => {
    const here = (parts: readonly Part[]): Part[] => parts.filter(({ unit }) => unit.destination === destination);
    const planned = (joined: Intent, earlier?: Stage): Promise<Stage> => {
      const unchecked = [...(joined.unchecked ?? []), ...(destination === home && !earlier ? reservations : [])];
      const intent = { ...joined, secrets, unchecked: firstOfEach(unchecked, ({ what }) => what) };
      return planStage(
        { ...destination, name: { cluster: destination.name }, intent, past: earlier?.applied },
        options,
      );
    };
    const ofMerge = joinedParts(here(now), { earlierDefinitions: [], failing }, scope);
    const first = await planned(ofMerge);
    if (here(later).length === 0) return [first];
    const earlierDefinitions = definitionsIn(first.applied.map(({ step }) => step));
    const second = await planned(joinedParts(here(later), { earlierDefinitions, failing }, scope), first);
    const isBlank = ofMerge.steps.length + first.target.problems.length === 0 && !first.target.unchecked;
    return [...(isBlank ? [] : [first]), { ...second, target: asWaiting(second.target) }];
  };
  const shown = new Set([...(showsHome ? [home] : []), ...opened]);
  const stages = (await pLimit(CLUSTERS_AT_ONCE).map(shown, stagesOn)).flat();
  const unopened = [...places].filter((place) => typeof place === 'string').map((name) => unopenedTarget(name, all));
  return { stages, targets: [...stages.map(({ target }) => withoutFinalizerWarnings(target)), ...unopened] };
}

function unopenedTarget(cluster: string, parts: readonly Part[]): PlannedTarget {
  const own = parts.filter(({ unit }) => unit.destination === cluster);
  const problems = own.flatMap(({ intent }) => intent.problems ?? []);
  return incompleteTarget({ cluster }, problems);
}

function asWaiting(target: PlannedTarget): PlannedTarget {
  const changes = target.changes.map((change) =>
    change.outcome === 'applied' ? { ...change, outcome: 'waiting' as const } : change,
  );
  return { ...target, waitsForSync: true, changes };
}

/** The server finds fault with the name of Argo CD's finalizer on each Application, and no user can change that name. */
function withoutFinalizerWarnings(target: PlannedTarget): PlannedTarget {
  const isNoise = ({ code, message }: Problem): boolean =>
    code === 'server-warning' && message.includes(`"${RESOURCES_FINALIZER}": prefer a domain-qualified`);
  return { ...target, problems: target.problems.filter((problem) => !isNoise(problem)) };
}
