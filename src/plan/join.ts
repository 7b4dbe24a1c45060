// Several plans as one.
import { KplanError } from '../objects/errors.js';
import { firstOfEach, groupBy, type Group } from '../objects/grouping.js';
import { stringifyJson } from '../objects/json-text.js';
import { apartFromRunWide, withRunWide } from './run-wide.js';
import { FORMAT_VERSION, type Comparison, type GateRecord, type Mode, type Plan, type Target } from './types.js';

const LEAST_EXACT_FIRST: readonly Mode[] = ['source', 'three-way', 'full', 'server'];

/** Each target keeps how it was planned. The plans were made apart, so none has seen what another does. */
export function joinPlans(plans: readonly Plan[]): Plan {
  const [first, ...others] = plans;
  if (first && others.length === 0) return first;
  const { targets, problems, unchecked } = apartFromRunWide(plans.flatMap(targetsOf));
  const gates = joinedGates(plans.flatMap((plan) => plan.gates ?? []));
  const comparison = joinedComparison(plans);
  return {
    formatVersion: FORMAT_VERSION,
    mode: LEAST_EXACT_FIRST.find((mode) => plans.some((plan) => plan.mode === mode)) ?? 'server',
    targets: withRunWide(targets, { problems: distinct(problems), unchecked: distinct(unchecked) }),
    ...(gates && { gates }),
    ...(comparison && { comparison }),
  };
}

export type TargetWithMode = Target & { readonly mode: Mode };

/** The plan's targets, each of which says how it was planned. */
export function targetsOf({ targets, mode, plannedAt, rules }: Plan): TargetWithMode[] {
  return targets.map((target) => ({ mode, ...(plannedAt && { plannedAt }), ...(rules && { rules }), ...target }));
}

export function isJoined({ targets }: Plan): boolean {
  return targets.some(({ mode }) => mode !== undefined);
}

function distinct<T>(items: readonly T[]): T[] {
  return firstOfEach(items, stringifyJson);
}

function joinedGates(records: readonly GateRecord[]): GateRecord | undefined {
  if (records.length === 0) return undefined;
  return {
    failOn: distinct(records.flatMap(({ failOn }) => failOn)),
    tripped: distinct(records.flatMap(({ tripped }) => tripped)),
    accepted: distinct(records.flatMap(({ accepted }) => accepted)),
  };
}

function joinedComparison(plans: readonly Plan[]): Comparison | undefined {
  const kinds = distinct(plans.map(({ comparison }) => comparison?.kind ?? 'a deploy'));
  if (kinds.length > 1) {
    throw new KplanError('usage', `plans of ${kinds.join(' and of ')} cannot be joined`, {
      hint: 'Show each kind by itself.',
    });
  }
  const all = plans.flatMap(({ comparison }) => comparison ?? []);
  return all[0] && joinComparisons(all[0].kind, all);
}

/** What a comparison has found in one target, or in one release. */
export type ComparisonPart = Omit<Comparison, 'kind'>;

export function joinComparisons(kind: Comparison['kind'], parts: readonly ComparisonPart[]): Comparison {
  return {
    kind,
    departures: parts.flatMap(({ departures }) => departures),
    objects: parts.reduce((sum, { objects }) => sum + objects, 0),
    uncheckedFields: parts.reduce((sum, { uncheckedFields }) => sum + uncheckedFields, 0),
    reservations: distinct(parts.flatMap(({ reservations }) => reservations)),
  };
}

/** For readers: the parts of a joined plan that are for one cluster, and in one mode, as one target. */
export function byCluster(plan: Plan): Plan {
  if (!isJoined(plan)) return plan;
  const alike = groupBy(plan.targets, ({ cluster, profile, waitsForSync, identity, mode, complete, placeholder }) =>
    stringifyJson([cluster, profile, waitsForSync, identity?.uid, mode, complete, placeholder]),
  );
  return { ...plan, targets: alike.map(mergedTarget) };
}

/** Parts of the plan for one cluster, which were planned apart. */
export function mergedTarget(parts: Group<Target>): Target {
  const all = <T>(part: (target: Target) => readonly T[] | undefined): T[] => parts.flatMap((one) => part(one) ?? []);
  const hidden = parts.flatMap((part) => part.hidden ?? []);
  const commandHooks = all((part) => part.commandHooks);
  const unchecked = distinct(all((part) => part.unchecked));
  const gatesOutOfView = distinct(all((part) => part.gatesOutOfView));
  return {
    ...parts[0],
    complete: parts.every(({ complete }) => complete),
    releases: all((part) => part.releases),
    changes: all((part) => part.changes),
    drift: all((part) => part.drift),
    hooks: all((part) => part.hooks),
    problems: distinct(all((part) => part.problems)),
    ...(commandHooks.length > 0 && { commandHooks }),
    ...(unchecked.length > 0 && { unchecked }),
    ...(gatesOutOfView.length > 0 && { gatesOutOfView }),
    ...(hidden.length > 0 && {
      hidden: {
        objects: hidden.reduce((sum, { objects }) => sum + objects, 0),
        fields: hidden.reduce((sum, { fields }) => sum + fields, 0),
      },
    }),
  };
}
