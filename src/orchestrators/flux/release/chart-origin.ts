// Where a HelmRelease's chart comes from, and whether the merge changes it there.
import { foldersOfChart } from '../../../gitops/charts.js';
import { buildFailure, missingDependency } from '../../../gitops/failure.js';
import { KplanError } from '../../../objects/errors.js';
import type { KubeObject } from '../../../objects/object.js';
import { isUnder, pathWithin } from '../../../sources/archive.js';
import type { Scope } from '../model/scope.js';
import { chartTemplateOf, helmReleaseSpecOf, type ChartTemplate } from '../model/specs.js';
import { idOf, type Named, type World } from '../model/world.js';
import { sourceOf } from '../sources/source.js';

/** Where a HelmRelease takes its chart from: by a template, or from a source that is the chart. */
export interface Origin {
  readonly source: Named;
  readonly template?: ChartTemplate;
  /** The HelmChart, which helm-controller makes unless `chartRef` names one. */
  readonly helmChart?: Named;
}

export function originOf(object: KubeObject, world: World): Origin {
  const { chart, chartRef } = helmReleaseSpecOf(object);
  const { namespace, name } = object.metadata;
  if (chart) {
    const source = { ...chart.spec.sourceRef, namespace: chart.spec.sourceRef.namespace ?? namespace };
    return {
      source,
      template: chart.spec,
      helmChart: { kind: 'HelmChart', namespace: source.namespace, name: `${namespace}-${name}` },
    };
  }
  if (!chartRef) throw buildFailure('it has neither chart nor chartRef');
  const named = { ...chartRef, namespace: chartRef.namespace ?? namespace };
  if (named.kind !== 'HelmChart') return { source: named };
  const template = chartTemplateOf(definedIn(world, named));
  return { source: { ...template.sourceRef, namespace: named.namespace }, template, helmChart: named };
}

export function definedIn(world: World, named: Named): KubeObject {
  const object = world.find(named);
  if (object) return object;
  throw missingDependency(
    `its chart comes from ${idOf(named)}, which will not be there`,
    'Add it, or correct the reference.',
  );
}

export function chartInputsOf(object: KubeObject, world: World): string[] {
  const { source, helmChart } = originOf(object, world);
  return [source, ...(helmChart ? [helmChart] : [])].map(idOf);
}

export function chartFolderOf(template: ChartTemplate | undefined): string {
  return pathWithin((template?.chart ?? '.').replace(/^\/+/, '')) ?? '.';
}

/** Whether the merge can give the release another chart, other than by its own spec. */
export async function hasMovedChart(object: KubeObject, world: World, scope: Scope): Promise<boolean> {
  const { chartRef } = helmReleaseSpecOf(object);
  if (chartRef && world.isMoved({ ...chartRef, namespace: chartRef.namespace ?? object.metadata.namespace })) {
    return true;
  }
  try {
    const { source: named, template } = originOf(object, world);
    if (world.isMoved(named)) return true;
    if (named.kind === 'HelmRepository') return false;
    const { changes, moves, open } = sourceOf(named, world, scope);
    if (changes === 'all' || (moves && template?.reconcileStrategy === 'Revision')) return true;
    if (changes.size === 0) return false;
    const paths = [
      ...foldersOfChart((await open()).tree, chartFolderOf(template)),
      ...(template?.valuesFiles ?? []).flatMap((file) => pathWithin(file) ?? []),
    ];
    return [...changes].some((name) => paths.some((one) => isUnder(name, one)));
  } catch (error) {
    // Its source was missing before the merge.
    if (error instanceof KplanError && error.code === 'missing-dependency') return false;
    throw error;
  }
}
