// Charts that are rendered with no cluster.
import type { GivenFlag } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import { sourceIntent } from '../intent/from-manifests.js';
import type { Intent } from '../intent/step.js';
import type { Manifest } from '../objects/manifests.js';
import { POLICY } from '../tools/helm/decide.js';
import { UPGRADE_ONLY } from '../tools/helm/flags.js';
import { HOOK, type ReleaseName } from '../tools/helm/manifest.js';
import { renderChart, type ManifestSet } from '../tools/helm/render/offline.js';

export interface ChartComparison {
  /** Those that Helm knows. */
  readonly flags: readonly GivenFlag[];
  readonly hooks: 'all' | 'except-tests' | 'none';
  readonly showSecrets: boolean;
}

/** Without the hooks that are not to be compared. */
export function compared(manifests: readonly Manifest[], { hooks }: Pick<ChartComparison, 'hooks'>): Manifest[] {
  return manifests.filter(({ object }) => {
    const events = object.metadata.annotations?.[HOOK];
    return events === undefined || hooks === 'all' || (hooks === 'except-tests' && !/^test(-success)?$/.test(events));
  });
}

/** With no live object to ask, the stored manifest says whether Helm keeps what leaves the release. */
export function withKeptObjects(intent: Intent): Intent {
  const steps = intent.steps.map((step) =>
    !step.desired && step.previous?.metadata.annotations?.[POLICY] === 'keep'
      ? { ...step, orphan: true as const }
      : step,
  );
  return { ...intent, steps };
}

export async function renderOffline(
  { name, namespace }: ReleaseName,
  chart: string,
  comparison: ChartComparison,
  host: Host,
): Promise<ManifestSet> {
  const passed = comparison.flags.filter(
    (flag) => !Object.hasOwn(UPGRADE_ONLY, flag.name) && flag.name !== 'server-render',
  );
  const flags = [{ name: 'include-crds', value: 'false' }, ...passed];
  const render = await renderChart(
    chart,
    { release: name, namespace, flags, showSecrets: comparison.showSecrets },
    host,
  );
  return { ...render, manifests: compared(render.manifests, comparison) };
}

/** With no first chart, everything is new. */
export async function chartsIntent(
  release: ReleaseName,
  charts: readonly [string | undefined, string],
  comparison: ChartComparison,
  host: Host,
): Promise<Intent> {
  const renders = await Promise.all(
    charts.map((chart) => (chart === undefined ? undefined : renderOffline(release, chart, comparison, host))),
  );
  const [before = [], after = []] = renders.map((render) => render?.manifests);
  return {
    ...withKeptObjects(sourceIntent(before, after)),
    secrets: renders.flatMap((render) => render?.secrets ?? []),
  };
}
