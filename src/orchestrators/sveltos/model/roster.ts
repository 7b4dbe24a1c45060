// Which profiles want which releases on one cluster, once the files are applied. Pure.
import { isTemplate } from '../../../sources/go-template/render.js';
import { labelOf, type Profile } from './profile.js';
import type { ClusterSummary } from './summaries.js';

/** Every known profile that could reach one cluster, planned or not. */
export interface Roster {
  /** Those that select the cluster, and their prerequisites. */
  readonly holders: readonly Profile[];
  /** The others, and those that the files delete. */
  readonly outsiders: readonly Profile[];
}

/** Undefined where only a render could tell. `key` is "namespace/name". */
function lists({ spec, fault }: Profile, key: string): boolean | undefined {
  const keys = spec.helmCharts.map(({ releaseNamespace, releaseName }) => `${releaseNamespace}/${releaseName}`);
  if (keys.includes(key)) return true;
  return fault || keys.some(isTemplate) ? undefined : false;
}

/** Undefined also for a profile of which only Sveltos's record is known. */
function wants(label: string, key: string, { holders, outsiders }: Roster): boolean | undefined {
  const holder = holders.find((profile) => labelOf(profile) === label);
  if (holder) return lists(holder, key);
  return outsiders.some((profile) => labelOf(profile) === label && !profile.fault) ? false : undefined;
}

/** The record of the profile that manages a release, unless that profile is letting go of it. */
export function managerOf(
  key: string,
  roster: Roster,
  summaries: readonly ClusterSummary[],
): ClusterSummary | undefined {
  const manages = ({ releases }: ClusterSummary): boolean =>
    releases.some(({ namespace, name }) => `${namespace}/${name}` === key);
  return summaries.find((summary) => manages(summary) && wants(summary.profile, key, roster) !== false);
}

/** The profile that takes over a release which `leaver` drops. One that stays in DryRun mode takes nothing. */
export function successorOf(
  key: string,
  leaver: Profile,
  roster: Roster,
  summaries: readonly ClusterSummary[],
): string | undefined {
  const waiting = summaries.filter(
    ({ profile, waitsFor }) => waitsFor.includes(key) && wants(profile, key, roster) !== false,
  );
  const listing = roster.holders.filter((profile) => profile.spec.syncMode !== 'DryRun' && lists(profile, key));
  return [...waiting.map(({ profile }) => profile), ...listing.map(labelOf)].find((label) => label !== labelOf(leaver));
}
