// Has the Helm tool plan what helm-controller asks of Helm.
import fs from 'node:fs';
import path from 'node:path';
import { switchedOn } from '../../../flags/flags.js';
import { uncheckedSchemas, writtenChart, type WrittenChart } from '../../../gitops/charts.js';
import { writePrivate } from '../../../host/temporary.js';
import { isDeployed, type Intent, type Step } from '../../../intent/step.js';
import type { Session } from '../../../intent/tool.js';
import { stringifyJson } from '../../../objects/json-text.js';
import type { Manifest } from '../../../objects/manifests.js';
import { withLabels, type KubeObject } from '../../../objects/object.js';
import { toPointer } from '../../../objects/path.js';
import { leavesOf } from '../../../secrets/leaves.js';
import { patchManifests } from '../../../sources/kustomize-patches.js';
import { isTarget } from '../../../sources/patch-target.js';
import { helmCommand } from '../../../tools/helm/command.js';
import { helmIntent } from '../../../tools/helm/helm.js';
import { leftAloneIntent, idleSteps } from '../../../tools/helm/left-alone.js';
import { HOOK, withOwnership, type RenderedObjects } from '../../../tools/helm/manifest.js';
import type { ReleaseRecord } from '../../../tools/helm/record.js';
import { withCommonMetadata } from '../kustomization/build.js';
import { withIgnoredAsLive } from '../kustomization/steps.js';
import { hasMark, HELM, ownerLabels } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { helmReleaseSpecOf } from '../model/specs.js';
import {
  embeddingFor,
  flagsFor,
  helmMajorOf,
  MANAGER,
  placeOf,
  postRendersHooks,
  type Operation,
  type ReleasePlace,
  type Wanted,
} from './action.js';
import type { Chart } from './chart.js';

/** Flux keeps releases in Secrets, whatever the user's HELM_DRIVER. */
export function sessionAt({ namespace, storageNamespace }: ReleasePlace, session: Session): Session {
  const { cluster, host } = session;
  return {
    ...session,
    cluster: { ...cluster, namespace },
    host: { ...host, env: { ...host.env, HELM_DRIVER: undefined }, progress: () => {} },
    storageNamespace: storageNamespace === namespace ? undefined : storageNamespace,
  };
}

export function uninstalled(
  object: KubeObject,
  name: string,
  session: Session,
  { installation }: Scope,
): Promise<Intent> {
  const { disableHooks, keepHistory } = helmReleaseSpecOf(object).uninstall;
  const flags = [
    'ignore-not-found',
    ...(disableHooks ? ['no-hooks'] : []),
    ...(keepHistory ? ['keep-history'] : []),
  ].map(switchedOn);
  const command = helmCommand('uninstall', { flags, positionals: [name] }, {});
  return helmIntent(command, session, { manager: MANAGER, major: helmMajorOf(installation.helm) });
}

export function chartOnDisk(chart: Chart, scope: Scope): Promise<WrittenChart> {
  return scope.once(['folder', chart.key], async () => writtenChart(await chart.files(), scope.scratch));
}

export async function deployed(wanted: Wanted, operation: Operation, session: Session, scope: Scope): Promise<Intent> {
  const { object, chart, values } = wanted;
  const spec = helmReleaseSpecOf(object);
  const written = await chartOnDisk(chart, scope);
  const { folder, readsElsewhere } = written;
  const valuesFile = writePrivate(
    path.join(fs.mkdtempSync(path.join(scope.scratch, 'values-')), 'values.json'),
    stringifyJson(values),
  );
  const settings = [...flagsFor(spec, operation), ...(readsElsewhere ? [switchedOn('skip-schema-validation')] : [])];
  const flags = [...settings, { name: 'values', value: valuesFile }];
  const command = helmCommand('upgrade', { flags, positionals: [placeOf(object).name, folder] }, {});
  const labelled = (manifest: Manifest): Manifest => ({
    ...manifest,
    object: withLabels(manifest.object, ownerLabels(HELM, object)),
  });
  const intent = await scope.inTurn(() =>
    helmIntent(command, session, {
      ...embeddingFor(spec, operation, scope.installation.helm),
      postRender: (objects) => postRendered(objects, object, scope),
      markDefinitions: (definitions) => definitions.map(labelled),
      inputs: stringifyJson([chart.key, settings, values]),
    }),
  );
  const steps = intent.steps.map((given) => {
    // A release is often installed by hand first, and then handed to Flux.
    const step = { ...given, alliedManagers: ['helm'] };
    // `--atomic` stands for the remediation, and would bring a wait with it.
    const unawaited = spec[operation].disableWait && isDeployed(step) ? { ...step, wait: undefined } : step;
    return chart.isProvisional ? withUnknownRevision(unawaited, chart.version) : unawaited;
  });
  return { ...intent, steps, unchecked: [...(intent.unchecked ?? []), ...uncheckedSchemas(chart.name, written)] };
}

/** The commit that the merge will make is in the chart's version, and so in labels. */
function withUnknownRevision(step: Step, version: string): Step {
  const revision = version.split('+')[1]?.slice(0, 12) ?? version;
  const places = leavesOf(step.submitted).filter(({ text }) => text.includes(revision));
  return { ...step, unknown: [...(step.unknown ?? []), ...places.map(({ keys }) => toPointer(keys))] };
}

async function postRendered(
  { manifests, hooks }: RenderedObjects,
  object: KubeObject,
  { installation, host }: Scope,
): Promise<RenderedObjects> {
  const spec = helmReleaseSpecOf(object);
  const rendered = async (given: readonly Manifest[]): Promise<Manifest[]> => {
    let all = given;
    for (const { kustomize } of spec.postRenderers) {
      all = await patchManifests({ ...kustomize, manifests: all, source: 'postRenderers' }, host);
    }
    return all.map((manifest) => ({
      ...manifest,
      object: withLabels(withCommonMetadata(manifest.object, spec), ownerLabels(HELM, object)),
    }));
  };
  if (!postRendersHooks(spec, installation.helm)) return { manifests: await rendered(manifests), hooks };
  if (spec.postRenderStrategy === 'separate') {
    return { manifests: await rendered(manifests), hooks: await rendered(hooks) };
  }
  const all = await rendered([...manifests, ...hooks]);
  const isHook = (manifest: Manifest): boolean => manifest.object.metadata.annotations?.[HOOK] !== undefined;
  return { manifests: all.filter((manifest) => !isHook(manifest)), hooks: all.filter(isHook) };
}

/** Helm is not run. With drift detection, the stored manifest is applied again. */
export async function untouched(object: KubeObject, record: ReleaseRecord, session: Session): Promise<Intent> {
  const { mode, ignore } = helmReleaseSpecOf(object).driftDetection;
  const alone = await leftAloneIntent(record, session);
  if (mode !== 'enabled') return alone;
  const release = placeOf(object);
  const steps = (await idleSteps(record, session)).flatMap((step): Step[] => {
    const { desired, live, type } = step;
    const isWhollyIgnored = ignore.some(
      ({ paths, target }) => paths.includes('') && desired && isTarget(desired, target),
    );
    const isExempt =
      isWhollyIgnored || [desired, live].some((one) => hasMark(one, `${HELM}/driftDetection`, 'disabled'));
    if (!desired || !type || isExempt) return live ? [step] : [];
    const submitted = withIgnoredAsLive(withOwnership(desired, release), live, ignore);
    const write = { mechanism: 'apply', force: true } as const;
    return [{ ...step, submitted, write, manager: MANAGER, isLeftAlone: undefined, isExpectedLive: true }];
  });
  return { ...alone, steps, problems: [] };
}
