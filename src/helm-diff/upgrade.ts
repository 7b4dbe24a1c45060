// helm diff upgrade, against a cluster.
import { isOn, switchedOn, valueOf, type GivenFlag } from '../flags/flags.js';
import { sourceIntent } from '../intent/from-manifests.js';
import { amended, isDeployed, type Intent, type Step } from '../intent/step.js';
import type { Session } from '../intent/tool.js';
import { keyOf } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import type { Problem, Target } from '../plan/types.js';
import { leavesOf } from '../secrets/leaves.js';
import { helm } from '../tools/helm/helm.js';
import type { History } from '../tools/helm/history.js';
import { manifestReader } from '../tools/helm/manifest.js';
import { inheritedValuesFlag } from '../tools/helm/render/values.js';
import { secretsBehind, storedRevision } from '../tools/helm/secrets.js';
import { helmVersion } from '../tools/helm/version.js';
import { compared, renderOffline, withKeptObjects, type ChartComparison } from './charts.js';
import { historyOf, manifestsOf, noSuchRelease } from './stored.js';

export interface Upgrade extends ChartComparison {
  readonly release: string;
  readonly chart: string;
  readonly allowsUnreleased: boolean;
  /** Whether `--force` may also pick the apply method that lets Helm 4 replace. */
  readonly picksMethod: boolean;
}

export interface UpgradeIntents {
  /** The upgrade itself. */
  readonly live: Intent;
  /** Its manifests and hooks, for `source` mode. */
  readonly sources: Intent;
  readonly hookKeys: ReadonlySet<string>;
}

/** `helm upgrade` has none of these: it asks the cluster, and leaves `crds/` alone. */
const TEMPLATE_ONLY = ['kube-version', 'api-versions', 'include-crds'];

async function checkedHistory({ release: name, allowsUnreleased }: Upgrade, session: Session): Promise<History> {
  const release = { name, namespace: session.cluster.namespace };
  const history = await historyOf(release, session);
  if (allowsUnreleased || (history.last && history.last.status !== 'uninstalled')) return history;
  throw noSuchRelease(
    release,
    'Pass --allow-unreleased to see everything as new, or check the namespace and the context.',
  );
}

/** Whether there is work to do even with equal manifests, as the last revision was not deployed. */
export function isUnsettled({ problems }: Target): boolean {
  return problems.some(({ code }) => code === 'release-not-deployed');
}

function unsettled({ last }: History): Problem[] {
  if (!last || last.status === 'deployed' || last.status === 'uninstalled') return [];
  const message = `revision ${last.number} is ${last.status}, so the cluster may not hold what the stored manifest says`;
  return [problemOf('release-not-deployed', message, { hint: '--mode server compares with the live objects.' })];
}

export async function upgradeIntents(upgrade: Upgrade, session: Session): Promise<UpgradeIntents> {
  const history = await checkedHistory(upgrade, session);
  const args = { flags: await helmFlags(upgrade, session), positionals: [upgrade.release, upgrade.chart] };
  const decided = await amended(await helm.command('upgrade', args, session.host).intent(session));
  const intent = { ...decided, unchecked: session.optional.unchecked() };
  const problems = [...(intent.problems ?? []), ...unsettled(history), ...unheeded(upgrade)];
  const { recorded = [], rendered = [] } = intent.hookManifests ?? {};
  const hooks = sourceIntent(compared(recorded, upgrade), compared(rendered, upgrade)).steps;

  const showsCrds = isOn({ ...args, flags: upgrade.flags }, 'include-crds');
  const isInManifest = (step: Step): boolean => isDeployed(step) || (showsCrds && step.setUp === 'definition');
  // A namespace that exists is left out: it was only a guess that the command has --create-namespace.
  const liveSteps = intent.steps.filter(({ setUp, live }) => !(setUp === 'namespace' && live));
  return {
    live: { ...intent, problems, steps: liveSteps },
    sources: withKeptObjects({ ...intent, problems, steps: [...intent.steps.filter(isInManifest), ...hooks] }),
    hookKeys: new Set(hooks.map(({ ref }) => keyOf(ref))),
  };
}

async function helmFlags(
  { flags, allowsUnreleased, picksMethod }: Upgrade,
  { host, mode }: Session,
): Promise<GivenFlag[]> {
  const args = { flags, positionals: [] };
  const asked = valueOf(args, 'server-side');
  const replaces = picksMethod && isOn(args, 'force', 'force-replace') && asked !== 'true';
  const method = replaces ? 'false' : asked;
  const hasMethods = method !== undefined && (await helmVersion(host)).major > 3;
  // helmfile installs with --create-namespace, and does not say so to the diff.
  const installing = mode === 'source' ? ['install'] : ['install', 'create-namespace'];
  return [
    ...(allowsUnreleased ? installing.map(switchedOn) : []),
    ...flags.filter(({ name }) => name !== 'server-side' && !TEMPLATE_ONLY.includes(name)),
    ...(hasMethods ? [{ name: 'server-side', value: method }] : []),
  ];
}

function unheeded({ flags }: Upgrade): Problem[] {
  if (!flags.some(({ name }) => name === 'api-versions')) return [];
  const message = "--api-versions is not used: the chart sees the cluster's own, as it will in the upgrade";
  return [problemOf('flag-not-used', message, { hint: 'Add --disable-validation to render without the cluster.' })];
}

/** `--disable-validation`: the stored release against a render that knows nothing of the cluster. */
export async function unvalidatedIntent(upgrade: Upgrade, session: Session): Promise<Intent> {
  const history = await checkedHistory(upgrade, session);
  const baseline = await history.baseline?.read();
  const inherited = inheritedValuesFlag(upgrade.flags, baseline);
  const flags = [inherited, ...upgrade.flags, { name: 'is-upgrade', value: String(baseline !== undefined) }];
  const release = { name: upgrade.release, namespace: session.cluster.namespace };
  const rendered = await renderOffline(release, upgrade.chart, { ...upgrade, flags }, session.host);
  const previous = baseline ? compared([...manifestsOf(baseline), ...manifestsOf(baseline, 'hooks')], upgrade) : [];
  const intent = withKeptObjects(sourceIntent(previous, rendered.manifests));
  const stored = leavesOf(baseline?.values).filter((leaf) => leaf.isLabelledSecret);
  const behind = await secretsBehind(baseline ? [storedRevision(baseline, manifestReader())] : [], session);
  return {
    ...intent,
    problems: [...(intent.problems ?? []), ...unsettled(history)],
    secrets: [...(rendered.secrets ?? []), ...stored.map(({ text }) => text), ...behind],
  };
}

/** helmfile passes `--disable-validation` for a release whose kinds an earlier one will define. Only sources can be compared. */
export async function unservedIntent(upgrade: Upgrade, session: Session): Promise<Intent> {
  const intent = await unvalidatedIntent(upgrade, session);
  const unchecked = {
    what: `whether the upgrade of ${upgrade.release} succeeds, and what it does to live objects`,
    gates: ['unverified', 'drift'],
    reason: 'the cluster does not serve all its kinds yet, so only its manifests were compared',
  };
  return { ...intent, unchecked: [unchecked] };
}
