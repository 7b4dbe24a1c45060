// All the Helm releases of a profile, on one cluster: who owns each, in what order, and which are no longer wanted.
import { definitionsIn, failedIntent, joinIntents } from '../../../intent/join.js';
import type { Intent } from '../../../intent/step.js';
import { problemOf } from '../../../plan/problems.js';
import { sessionAfter } from '../../../planner/session-after.js';
import { instantiateChart, mergedValues, releaseKeyOf } from '../content/values.js';
import { conflictOver, type Holder } from '../model/conflicts.js';
import { labelOf } from '../model/profile.js';
import { helmChartSchema, type HelmChart } from '../model/profile-schema.js';
import { managerOf, successorOf } from '../model/roster.js';
import type { Destination, ProfileScope, TemplateScope } from '../model/scope.js';
import {
  askedRelease,
  deployRelease,
  lastRecord,
  releaseNameOf,
  uninstallRelease,
  type WantedRelease,
} from './release.js';

interface ChartsSetting extends Omit<WantedRelease, 'chart' | 'values'> {
  /** The charts that the profile listed until now. */
  readonly former: readonly HelmChart[];
}

/** In turn, as each chart finds the cluster as the earlier ones leave it. */
export async function releasesIntent(
  setting: ChartsSetting,
  destination: Destination,
  scope: TemplateScope,
): Promise<Intent> {
  const { spec } = scope.profile;
  const charts = await Promise.allSettled(spec.helmCharts.map((chart) => instantiateChart(chart, scope)));
  const intents: Intent[] = [];
  const halting = (intent: Intent): Intent => ({
    ...intent,
    steps: intent.steps.map((step) => ({ ...step, haltsOthers: true })),
  });
  const stopsTheRest = ({ releases = [] }: Intent): boolean =>
    !spec.continueOnConflict && releases.some(({ action }) => action === 'conflict');
  const soFar = (): Intent => joinIntents(spec.continueOnError ? intents : intents.map(halting), { stopsTheRest });
  const ahead = (): Destination => ({
    ...destination,
    session: sessionAfter(soFar(), destination.session, destination.past),
  });

  for (const chart of charts) {
    const definitions = [...setting.definitions, ...definitionsIn(intents.flatMap(({ steps }) => steps))];
    const planned =
      chart.status === 'fulfilled'
        ? chartIntent(chart.value, { ...setting, definitions }, ahead(), scope)
        : Promise.reject(chart.reason);
    intents.push(await planned.catch((error: unknown) => failedIntent(error, scope.host)));
  }
  // If a release's name did not render, there is no telling which releases are no longer listed.
  const listed = charts.flatMap((chart) => (chart.status === 'fulfilled' ? [releaseKeyOf(chart.value)] : []));
  if (listed.length === charts.length) {
    intents.push(await uninstallUnlisted({ listed, former: setting.former }, ahead(), scope));
  }
  return soFar();
}

function holderOfRelease(key: string, { claims, roster, summaries }: Destination): Holder | undefined {
  return claims.get(key) ?? managerOf(key, roster, summaries);
}

async function chartIntent(
  chart: HelmChart,
  setting: ChartsSetting,
  destination: Destination,
  scope: TemplateScope,
): Promise<Intent> {
  const key = releaseKeyOf(chart);
  const uninstalls = chart.helmChartAction === 'Uninstall';
  const values = uninstalls ? {} : await mergedValues(chart, scope);
  const newcomer = { profile: labelOf(scope.profile), tier: scope.profile.spec.tier };
  const problem = conflictOver(`the release ${key}`, holderOfRelease(key, destination), newcomer);
  // Without the deployed state: its values are another profile's, and may have come from Secrets unknown to this one.
  if (problem) {
    return { steps: [], problems: [problem], releases: [askedRelease({ chart, values }, undefined, 'conflict')] };
  }
  destination.claims.set(key, newcomer);
  if (!uninstalls) return deployRelease({ ...setting, chart, values }, destination, scope);
  if (await lastRecord(chart, destination)) return uninstallRelease(chart, destination);
  return { steps: [], releases: [{ ...releaseNameOf(chart), action: 'none', before: null, after: null }] };
}

/** Sveltos's record says which releases are the profile's. Without one, the charts that it listed until now do. */
export async function uninstallUnlisted(
  { listed, former }: { readonly listed: readonly string[]; readonly former: readonly HelmChart[] },
  destination: Destination,
  scope: ProfileScope,
): Promise<Intent> {
  const recorded = destination.summary?.releases.map(
    ({ namespace, name }) =>
      former.find((chart) => releaseKeyOf(chart) === `${namespace}/${name}`) ??
      helmChartSchema.parse({ repositoryURL: 'unknown', releaseName: name, releaseNamespace: namespace }),
  );
  const own = labelOf(scope.profile);
  const unlisted = (recorded ?? former).filter((chart) => {
    const key = releaseKeyOf(chart);
    return !listed.includes(key) && (holderOfRelease(key, destination)?.profile ?? own) === own;
  });
  const letGo = async (chart: HelmChart): Promise<Intent> => {
    const key = releaseKeyOf(chart);
    const successor = successorOf(key, scope.profile, destination.roster, destination.summaries);
    if (!successor) return uninstallRelease(chart, destination);
    return {
      steps: [],
      problems: [problemOf('release-handed-over', `the release ${key} stays, and ${successor} takes it over`)],
    };
  };
  const intents = unlisted.map((chart) => letGo(chart).catch((error: unknown) => failedIntent(error, scope.host)));
  return joinIntents(await Promise.all(intents));
}
