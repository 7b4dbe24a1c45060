// One Helm release of a profile, on one cluster.
import path from 'node:path';
import { withTempFolder, writePrivate } from '../../../host/temporary.js';
import { failedIntent } from '../../../intent/join.js';
import { isDeployed, type Intent, type Step } from '../../../intent/step.js';
import type { Session } from '../../../intent/tool.js';
import { differences } from '../../../objects/differences.js';
import { equal, isEmpty, type JsonObject } from '../../../objects/json.js';
import { stringifyJson } from '../../../objects/json-text.js';
import type { Manifest } from '../../../objects/manifests.js';
import { isWithin, toPointer } from '../../../objects/path.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem, Release, ReleaseState } from '../../../plan/types.js';
import { parseHelmCommand } from '../../../tools/helm/command.js';
import { helmIntent } from '../../../tools/helm/helm.js';
import { readHistory } from '../../../tools/helm/history.js';
import { idleSteps, withMissingNamed } from '../../../tools/helm/left-alone.js';
import type { RenderedObjects } from '../../../tools/helm/manifest.js';
import { releaseState, type ReleaseRecord } from '../../../tools/helm/record.js';
import { fetchChart } from '../content/chart-download.js';
import { withoutExcluded } from '../content/drift-exclusions.js';
import { patchChart } from '../content/patches.js';
import { releaseKeyOf } from '../content/values.js';
import type { Profile } from '../model/profile.js';
import type { HelmChart, Patch } from '../model/profile-schema.js';
import type { Destination, ProfileScope } from '../model/scope.js';
import { hasExtras, withExtras } from './marks.js';
import { decideRelease, flagsFor } from './release-decision.js';
import { APPLY_MANAGER, PROGRAM_MANAGER } from './resources.js';

export interface WantedRelease {
  readonly chart: HelmChart;
  readonly values: JsonObject;
  readonly patches: readonly Patch[];
  /** Whether the profile that this one replaces had patches. */
  readonly hadPatches: boolean;
  /** CRDs that other parts of the profile bring. */
  readonly definitions: readonly Manifest[];
}

/** Sveltos keeps releases in Secrets, whatever the user's HELM_DRIVER. */
function sessionFor({ releaseNamespace: namespace }: HelmChart, { session }: Destination): Session {
  const { cluster, host } = session;
  return {
    ...session,
    cluster: { ...cluster, namespace },
    host: { ...host, env: { ...host.env, HELM_DRIVER: undefined } },
  };
}

export function releaseNameOf({ releaseName, releaseNamespace }: HelmChart): Pick<Release, 'name' | 'namespace'> {
  return { name: releaseName, namespace: releaseNamespace };
}

/** Undefined if the release is not installed. */
export async function lastRecord(chart: HelmChart, destination: Destination): Promise<ReleaseRecord | undefined> {
  const { last } = await readHistory(releaseNameOf(chart), destination.session.cluster, {});
  return last?.status === 'uninstalled' ? undefined : last?.read();
}

export async function uninstallRelease(chart: HelmChart, destination: Destination): Promise<Intent> {
  if (!(await lastRecord(chart, destination))) return { steps: [] };
  const words = ['uninstall', ...flagsFor(chart, 'uninstall'), '--', chart.releaseName];
  const command = parseHelmCommand(words, { env: {} });
  return helmIntent(command, sessionFor(chart, destination), { manager: PROGRAM_MANAGER });
}

/** The release as the profile asks for it, without a render. */
export function askedRelease(
  { chart, values }: Pick<WantedRelease, 'chart' | 'values'>,
  record: ReleaseRecord | undefined,
  action: Release['action'],
): Release {
  const before = record ? releaseState(record) : null;
  const after: ReleaseState =
    before && action === 'none'
      ? { ...before, values }
      : {
          chart: chart.chartName.split('/').at(-1) ?? '',
          version: chart.chartVersion,
          revision: (before?.revision ?? 0) + 1,
          values,
        };
  return { ...releaseNameOf(chart), action, before, after };
}

export async function deployRelease(
  wanted: WantedRelease,
  destination: Destination,
  scope: ProfileScope,
): Promise<Intent> {
  const { chart, values, patches, hadPatches } = wanted;
  const record = await lastRecord(chart, destination);
  const managed = destination.summary?.releases.find(
    ({ namespace, name }) => `${namespace}/${name}` === releaseKeyOf(chart),
  );
  const decision = decideRelease({ chart, values, record, managed, patched: hadPatches || patches.length > 0 });
  if (record && decision === 'leave') return leftAlone(wanted, record, destination, scope);
  const operation = record ? 'upgrade' : 'install';
  let intent: Intent;
  try {
    intent = await rendered(wanted, operation, destination, scope);
  } catch (error) {
    // The values are known, and worth showing, even where the chart is out of reach.
    return { ...failedIntent(error, scope.host), releases: [askedRelease(wanted, record, operation)] };
  }
  if (record && decision === 'if-different' && !differsFromRecord(intent, scope)) {
    return leftAlone(wanted, record, destination, scope);
  }
  return {
    ...intent,
    steps: [...intent.steps, ...extraSteps(intent.steps, scope.profile)],
    problems: [...(intent.problems ?? []), ...unverifiedChart(chart)],
  };
}

/** Once Helm is done, Sveltos applies each object again, with the profile's extra labels and annotations. */
function extraSteps(steps: readonly Step[], profile: Profile): Step[] {
  const deployed = hasExtras(profile) ? steps.filter(isDeployed) : [];
  return deployed.flatMap(({ decideOver, startsRecovery, ...step }): Step[] => {
    if (!step.submitted) return [];
    const request = {
      submitted: withExtras(step.submitted, profile),
      write: { mechanism: 'apply', force: true },
    } as const;
    return [{ ...step, ...request, manager: APPLY_MANAGER, needsSuccess: true, onFailure: 'stop' }];
  });
}

function rendered(
  wanted: WantedRelease,
  operation: 'install' | 'upgrade',
  destination: Destination,
  scope: ProfileScope,
): Promise<Intent> {
  const { chart, values, patches, definitions } = wanted;
  const exclusions = operation === 'upgrade' ? scope.profile.spec.driftExclusions : [];
  const postRender = async (objects: RenderedObjects): Promise<RenderedObjects> => {
    const { manifests, hooks } = await patchChart(
      objects,
      { patches, strategy: chart.options.postRenderStrategy },
      scope.host,
    );
    return {
      manifests: manifests.map((manifest) => ({ ...manifest, object: withoutExcluded(manifest.object, exclusions) })),
      hooks,
    };
  };
  return withTempFolder(scope.host, async (folder) => {
    const valueFlags = isEmpty(values)
      ? []
      : [`--values=${writePrivate(path.join(folder, 'values.json'), stringifyJson(values))}`];
    const { location, identity } = await fetchChart(chart, folder, scope);
    const flags = flagsFor(chart, operation);
    const words = ['upgrade', ...flags, ...valueFlags, '--', chart.releaseName, location];
    const upgradeCrds = chart.options.upgradeOptions.upgradeCRDs;
    const session = { ...sessionFor(chart, destination), definitions };
    return helmIntent(parseHelmCommand(words, { env: {} }), session, {
      manager: PROGRAM_MANAGER,
      postRender,
      upgradeCrds,
      inputs: stringifyJson([identity, flags, values]),
    });
  });
}

/** Values that each render draws anew do not count, nor do excluded fields, which only the first install sends. */
function differsFromRecord({ steps, releases = [] }: Intent, { profile }: ProfileScope): boolean {
  const differs = ({ previous, desired, unknown = [] }: Step): boolean =>
    differences(previous && withoutExcluded(previous, profile.spec.driftExclusions), desired).some(
      ({ afterKeys }) => !afterKeys || !unknown.some((pointer) => isWithin(toPointer(afterKeys), pointer)),
    );
  return (
    releases.some(({ before, after }) => before?.version !== after?.version) ||
    steps.some((step) => isDeployed(step) && differs(step))
  );
}

/** Helm is not run, so drift stays. Only extra labels and annotations are applied, with the objects that carry them. */
async function leftAlone(
  wanted: WantedRelease,
  record: ReleaseRecord,
  destination: Destination,
  { profile }: ProfileScope,
): Promise<Intent> {
  const { chart, values } = wanted;
  const release = releaseKeyOf(chart);
  const session = sessionFor(chart, destination);
  const all = (await idleSteps(record, session)).map((step): Step => {
    if (!step.desired || !hasExtras(profile)) return { ...step, manager: PROGRAM_MANAGER };
    const submitted = withExtras(step.desired, profile);
    return { ...step, submitted, write: { mechanism: 'apply', force: true }, manager: APPLY_MANAGER };
  });
  const { steps, problems: missing = [] } = withMissingNamed(all, session);
  const problems = [...missing];
  if (!equal(values, record.values)) {
    problems.push(
      problemOf('values-kept', `the release ${release} has values that the profile does not set, and keeps them`),
    );
  }
  return { steps, releases: [askedRelease(wanted, record, 'none')], problems };
}

function unverifiedChart({ provenanceVerification, signatureVerification, releaseName }: HelmChart): Problem[] {
  if (!provenanceVerification && !signatureVerification) return [];
  const message = `the signature of the chart for ${releaseName} went unchecked, and Sveltos deploys it only if that is valid`;
  return [problemOf('signature-unchecked', message)];
}
