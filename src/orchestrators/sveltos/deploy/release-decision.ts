// Whether Sveltos touches a release at all. Pure.
import { overlay } from '../../../merge/merge-patch.js';
import { entriesOf, equal, isEmpty, isObject, own, type Json, type JsonObject } from '../../../objects/json.js';
import type { ReleaseRecord } from '../../../tools/helm/record.js';
import type { HelmChart } from '../model/profile-schema.js';
import type { ManagedRelease } from '../model/summaries.js';

interface ReleaseFacts {
  readonly chart: HelmChart;
  readonly values: JsonObject;
  /** The last revision. */
  readonly record: ReleaseRecord | undefined;
  /** What Sveltos has noted about it. */
  readonly managed: ManagedRelease | undefined;
  /** Whether the profile has patches, or had. */
  readonly patched: boolean;
}

/**
 * Sveltos compares hashes of its own, which kplan does not compute. It compares the values themselves; and where only
 * a render can tell, as for patches and a range of versions, the answer is `if-different`.
 */
export function decideRelease(facts: ReleaseFacts): 'deploy' | 'if-different' | 'leave' {
  const { chart, values, record, managed, patched } = facts;
  if (record?.status !== 'deployed' || managed?.needsRedeploy) return 'deploy';
  const { reuseValues, resetThenReuseValues, resetValues } = chart.options.upgradeOptions;
  const keepsOld = !resetValues && (reuseValues || resetThenReuseValues || isEmpty(values));
  // With no hash to go by, Sveltos asks whether the values add anything to those that the release runs with.
  const inForce = managed?.hasValuesHash && !keepsOld ? undefined : overlay(record.chart.defaults, record.values);
  const hasSameValues = inForce ? isSubset(values, inForce) : equal(values, record.values);
  if (!hasSameValues) return 'deploy';
  const bare = (version: string): string => version.replace(/^v/, '');
  const isOneVersion = /^v?\d+\.\d+\.\d+(\S*)$/.test(chart.chartVersion);
  if (bare(chart.chartVersion) !== bare(record.chart.version)) return isOneVersion ? 'deploy' : 'if-different';
  return patched || managed?.hasPatchesHash ? 'if-different' : 'leave';
}

function isSubset(part: Json, whole: Json | undefined): boolean {
  if (!isObject(part) || !isObject(whole)) return equal(part, whole ?? null);
  return entriesOf(part).every(([key, value]) => isSubset(value, own(whole, key)));
}

/** The helm flags that do what the item's `options` say. */
export function flagsFor({ options }: HelmChart, operation: 'install' | 'upgrade' | 'uninstall'): string[] {
  const { installOptions: install, upgradeOptions: upgrade, uninstallOptions: uninstall } = options;
  const deploying = {
    atomic: options.atomic,
    wait: options.wait,
    'wait-for-jobs': options.waitForJobs,
    'disable-openapi-validation': options.disableOpenAPIValidation,
    'skip-crds': options.skipCRDs,
    'skip-schema-validation': options.skipSchemaValidation,
  };
  const switches = {
    install: {
      ...deploying,
      install: true,
      'create-namespace': install.createNamespace,
      'take-ownership': install.takeOwnership,
      'no-hooks': options.disableHooks || install.disableHooks,
    },
    upgrade: {
      ...deploying,
      force: upgrade.force,
      'cleanup-on-fail': upgrade.cleanupOnFail,
      [`history-max=${Math.max(1, upgrade.maxHistory)}`]: true,
      'reset-values': upgrade.resetValues,
      'reuse-values': upgrade.reuseValues,
      'reset-then-reuse-values': upgrade.resetThenReuseValues,
      'take-ownership': upgrade.takeOwnership,
      'no-hooks': options.disableHooks || upgrade.disableHooks,
    },
    uninstall: {
      'keep-history': uninstall.keepHistory,
      [`cascade=${uninstall.deletionPropagation}`]: true,
      'no-hooks': options.disableHooks || uninstall.disableHooks,
    },
  };
  return Object.entries(switches[operation]).flatMap(([name, on]) => (on ? [`--${name}`] : []));
}
