// The order in which helmfile takes releases, and what a failure keeps it from. Pure.
import path from 'node:path';
import { groupBy } from '../../objects/grouping.js';
import { compareText } from '../../objects/text.js';
import type { WantedRelease } from './releases.js';
import { isNeeded, type ReleaseSpec, type State } from './state.js';

/** Releases that helmfile deploys side by side. It begins the next group once all of them have succeeded. */
type ReleaseGroup = readonly WantedRelease[];

/** One state file. Its upgrades follow its removals, whatever comes of those. */
interface Turn {
  readonly state: State;
  readonly removals: readonly ReleaseGroup[];
  readonly upgrades: readonly ReleaseGroup[];
}

/** State files that are taken one after another, until one fails. Lanes run side by side. */
export type Lane = readonly Turn[];

interface Ordering {
  /** The folder whose state files helmfile takes side by side, if it does. */
  readonly parallelFolder: string | undefined;
  readonly isReversed: boolean;
}

export function lanesOf(states: readonly State[], releases: readonly WantedRelease[], ordering: Ordering): Lane[] {
  const { parallelFolder, isReversed } = ordering;
  const rootOf = (state: State): State => {
    const parent = states.slice(states.indexOf(state) + 1).find((later) => includes(later, state));
    return parent && path.dirname(state.file) !== parallelFolder ? rootOf(parent) : state;
  };
  const lanes = parallelFolder === undefined ? [states] : groupBy(states, rootOf);
  return lanes
    .toSorted((a, b) => compareText(a.at(-1)?.file ?? '', b.at(-1)?.file ?? ''))
    .map((lane) => (isReversed ? lane.toReversed() : lane).map((state) => turnOf(state, releases)));
}

function includes(parent: State, child: State): boolean {
  const included = parent.helmfiles.map((entry) => path.resolve(path.dirname(parent.file), entry));
  return included.includes(child.file) || included.includes(path.dirname(child.file));
}

function turnOf(state: State, all: readonly WantedRelease[]): Turn {
  const depthOf = depthsIn(state);
  const inGroups = (verb: string): ReleaseGroup[] => {
    const own = all.filter((release) => release.state === state && release.command.verb === verb);
    const ordered = own.toSorted((a, b) => depthOf(a.spec) - depthOf(b.spec));
    return groupBy(ordered, ({ spec }) => depthOf(spec));
  };
  return { state, removals: inGroups('uninstall').toReversed(), upgrades: inGroups('upgrade') };
}

/** The length of a release's longest chain of needs. One that the selectors leave out counts as having none itself. */
function depthsIn({ releases }: State): (release: ReleaseSpec) => number {
  const depths = new Map<ReleaseSpec, number>();
  const depthOf = (release: ReleaseSpec): number => {
    const known = depths.get(release);
    if (known !== undefined) return known;
    // helmfile refuses a circle, but only when it comes to deploy.
    depths.set(release, 0);
    const below = release.needs.map((need) => {
      const needed = releases.find((other) => isNeeded(other, need, release));
      return 1 + (needed ? depthOf(needed) : 0);
    });
    const depth = Math.max(0, ...below);
    depths.set(release, depth);
    return depth;
  };
  return depthOf;
}

export function releasesIn({ removals, upgrades }: Turn): WantedRelease[] {
  return [...removals, ...upgrades].flat();
}

interface Failures {
  readonly inDeploy: ReadonlySet<WantedRelease>;
  /** `apply` diffs all the releases of a state file before it deploys any. */
  readonly inDiff: ReadonlySet<WantedRelease>;
}

/** Each release that helmfile does not get to, with the one whose failure stops it. */
export function unreached(lanes: readonly Lane[], { inDeploy, inDiff }: Failures): Map<WantedRelease, WantedRelease> {
  const stopped = new Map<WantedRelease, WantedRelease>();
  const firstFailureIn = (
    groups: readonly ReleaseGroup[],
    earlier: WantedRelease | undefined,
  ): WantedRelease | undefined => {
    let cause = earlier;
    for (const group of groups) {
      for (const release of group) if (cause) stopped.set(release, cause);
      cause ??= group.find((release) => inDeploy.has(release));
    }
    return cause;
  };
  for (const lane of lanes) {
    let cause: WantedRelease | undefined;
    for (const turn of lane) {
      const atStart = cause ?? releasesIn(turn).find((release) => inDiff.has(release));
      const ofRemovals = firstFailureIn(turn.removals, atStart);
      cause = firstFailureIn(turn.upgrades, atStart) ?? ofRemovals;
    }
  }
  return stopped;
}
