// Whether helm-controller acts on a release, and how it calls Helm. Pure.
import { createHash } from 'node:crypto';
import { switchedOn, type GivenFlag } from '../../../flags/flags.js';
import { equal, getIn, listAt, stringAt, type JsonObject } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import type { Embedding } from '../../../tools/helm/method.js';
import type { ReleaseRecord } from '../../../tools/helm/record.js';
import { featureGate, isAtLeast, type Controller } from '../model/installation.js';
import { helmReleaseSpecOf, type HelmReleaseSpec } from '../model/specs.js';
import type { Chart } from './chart.js';

export const MANAGER = 'helm-controller';
const LONGEST_NAME = 53;

export interface ReleasePlace {
  readonly name: string;
  readonly namespace: string;
  readonly storageNamespace: string;
}

export function placeOf(object: KubeObject): ReleasePlace {
  const { releaseName, targetNamespace, storageNamespace } = helmReleaseSpecOf(object);
  const { name: own, namespace = '' } = object.metadata;
  const name = releaseName ?? (targetNamespace ? `${targetNamespace}-${own}` : own);
  const shortened = (): string =>
    `${name.slice(0, 40)}-${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;
  return {
    name: name.length > LONGEST_NAME ? shortened() : name,
    namespace: targetNamespace ?? namespace,
    storageNamespace: storageNamespace ?? namespace,
  };
}

/** The release that the live HelmRelease has made last. */
export interface Made extends ReleasePlace {
  readonly chartName: string | undefined;
  readonly revision: number | undefined;
}

export function madeBy(live: KubeObject | undefined): Made | undefined {
  const [snapshot] = listAt(live, 'status', 'history');
  if (!live || !snapshot) return undefined;
  const place = placeOf(live);
  return {
    name: stringAt(snapshot, 'name') ?? place.name,
    namespace: stringAt(snapshot, 'namespace') ?? place.namespace,
    storageNamespace: stringAt(live, 'status', 'storageNamespace') ?? place.storageNamespace,
    chartName: stringAt(snapshot, 'chartName'),
    revision: Number(getIn(snapshot, ['version'])),
  };
}

/** Then Flux uninstalls the old release, and installs the new one. */
export function isAnotherRelease(made: Made, object: KubeObject, chart: Chart): boolean {
  const place = placeOf(object);
  const mayRename = helmReleaseSpecOf(object).upgrade.chartNameChangeStrategy === 'InPlaceUpdate';
  const isOtherChart = made.chartName !== undefined && made.chartName !== chart.name && !mayRename;
  return isOtherChart || (['name', 'namespace', 'storageNamespace'] as const).some((key) => made[key] !== place[key]);
}

export interface Wanted {
  readonly object: KubeObject;
  readonly live: KubeObject | undefined;
  readonly chart: Chart;
  readonly values: JsonObject;
}

export function upgrades({ object, live, chart, values }: Wanted, last: ReleaseRecord): boolean {
  if (!live || madeBy(live)?.revision !== last.revision || last.status.startsWith('pending')) return true;
  const spec = helmReleaseSpecOf(object);
  const old = helmReleaseSpecOf(live);
  const renderingOf = ({ postRenderers, commonMetadata }: HelmReleaseSpec): string =>
    JSON.stringify([postRenderers, commonMetadata]);
  const isOtherChart = chart.isProvisional || chart.version !== last.chart.version || chart.name !== last.chart.name;
  if (isOtherChart || !equal(values, last.values) || renderingOf(spec) !== renderingOf(old)) return true;
  // Any edit of the spec gives a failed release another try.
  return last.status === 'failed' && !equal(object.spec, live.spec);
}

export type Operation = 'install' | 'upgrade';

/** Flux has Helm 4 inside it from 2.8 on. */
export function helmMajorOf(controller: Controller): 3 | 4 {
  return isAtLeast(controller, 8) ? 4 : 3;
}

function hasHelm4Defaults(controller: Controller): boolean {
  return helmMajorOf(controller) === 4 && featureGate(controller, 'UseHelm3Defaults') !== true;
}

/** What Flux does after the last of its tries. */
function undoesFailure(spec: HelmReleaseSpec, operation: Operation): boolean {
  const { strategy, remediation } = spec[operation];
  const byDefault = operation === 'upgrade' && remediation.retries !== 0;
  return strategy.name !== 'RetryOnFailure' && (remediation.remediateLastFailure ?? byDefault);
}

function crdPolicyOf(spec: HelmReleaseSpec, operation: Operation): string {
  return spec[operation].crds ?? (operation === 'install' && spec.install.skipCRDs ? 'Skip' : 'Create');
}

export function flagsFor(spec: HelmReleaseSpec, operation: Operation): GivenFlag[] {
  const own = spec[operation];
  const isUpgrade = operation === 'upgrade';
  const switches = {
    install: true,
    'create-namespace': spec.install.createNamespace && spec.targetNamespace !== undefined,
    'take-ownership': !own.disableTakeOwnership,
    'no-hooks': own.disableHooks,
    'skip-crds': crdPolicyOf(spec, operation) === 'Skip',
    'disable-openapi-validation': own.disableOpenAPIValidation,
    'skip-schema-validation': own.disableSchemaValidation,
    wait: !own.disableWait,
    'wait-for-jobs': !own.disableWait && !own.disableWaitForJobs,
    atomic: undoesFailure(spec, operation),
    force: isUpgrade && spec.upgrade.force,
    'cleanup-on-fail': isUpgrade && spec.upgrade.cleanupOnFail,
    'reuse-values': isUpgrade && spec.upgrade.preserveValues,
    'reset-values': isUpgrade && !spec.upgrade.preserveValues,
  };
  return [
    ...Object.entries(switches).flatMap(([name, isOn]) => (isOn ? [switchedOn(name)] : [])),
    { name: 'history-max', value: String(spec.maxHistory) },
  ];
}

export function embeddingFor(spec: HelmReleaseSpec, operation: Operation, controller: Controller): Embedding {
  const major = helmMajorOf(controller);
  const ofUpgrade = { enabled: true, disabled: false }[spec.upgrade.serverSideApply ?? ''] ?? 'auto';
  const serverSide =
    operation === 'install' ? (spec.install.serverSideApply ?? hasHelm4Defaults(controller)) : ofUpgrade;
  return {
    manager: MANAGER,
    major,
    serverSide: major === 4 && serverSide,
    upgradeCrds: true,
    replacesCrds: crdPolicyOf(spec, operation) === 'CreateReplace',
    unlocksPending: true,
    undoesByUninstall: operation === 'upgrade' && spec.upgrade.remediation.strategy === 'uninstall',
  };
}

export function postRendersHooks({ postRenderStrategy }: HelmReleaseSpec, controller: Controller): boolean {
  return postRenderStrategy
    ? postRenderStrategy !== 'nohooks'
    : isAtLeast(controller, 9) && hasHelm4Defaults(controller);
}
