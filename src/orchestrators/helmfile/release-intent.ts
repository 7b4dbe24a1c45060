// What helmfile has Helm do for one release.
import { joinIntents } from '../../intent/join.js';
import { amended, isAside, type Intent } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { problemOf, isError } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { sessionAfter } from '../../planner/session-after.js';
import { deployerOf } from '../../intent/deployer.js';
import { predict } from '../../predict/predict.js';
import { failsCommand } from '../../predict/prediction.js';
import { helmCommand } from '../../tools/helm/command.js';
import type { DeployIntent } from '../../tools/helm/deploy.js';
import { helmIntent, provisionalIntent } from '../../tools/helm/helm.js';
import { historyIn } from '../../tools/helm/history.js';
import { leftAloneIntent } from '../../tools/helm/left-alone.js';
import { CONNECTION_FLAGS } from '../../tools/helm/flags.js';
import { manifestsDiffer, type DiffPlugin, type DiffSetting } from './diff-plugin.js';
import type { WantedRelease } from './releases.js';
import { settingOf } from './state.js';

export interface ReleaseDecision {
  /** Its amendment may still be under way. */
  readonly intent: Intent;
  /** `helm diff` fails on the release, and `helmfile apply` gives up before it deploys anything. */
  readonly failsInDiff?: boolean;
}

/** helmfile passes over a release that is not installed. */
export async function removalOf({ spec, command }: WantedRelease, session: Session): Promise<Intent> {
  const { last } = await historyIn(spec.name, session);
  return !last || last.status === 'uninstalled' ? { steps: [] } : provisionalIntent(command, session);
}

/** `updateStrategy: reinstallIfForbidden`, once the upgrade has met a field that cannot change. */
export async function reinstallOf(wanted: WantedRelease, session: Session): Promise<Intent> {
  const { spec, command } = wanted;
  const flags = command.args.flags.filter(({ name }) => Object.hasOwn(CONNECTION_FLAGS, name));
  const uninstall = helmCommand('uninstall', { flags, positionals: [spec.name] }, session.host.env);
  const removal = await provisionalIntent(uninstall, session);
  const afterwards = { ...sessionAfter(removal, session, []), isReleaseGone: true };
  const install = await helmIntent(command, afterwards);
  const message = `the upgrade of ${spec.name} is refused for a field that cannot change, so helmfile uninstalls the release and installs it anew`;
  const before = removal.releases?.[0]?.before ?? null;
  return {
    ...joinIntents([removal, install, { steps: [], problems: [problemOf('reinstall-follows', message)] }]),
    releases: install.releases?.map((release) => ({ ...release, before })),
  };
}

interface Diffing {
  readonly plugin: DiffPlugin;
  readonly setting: DiffSetting;
}

/** `helmfile apply` upgrades a release only if `helm diff` finds a change. */
export async function appliedOf(wanted: WantedRelease, diffing: Diffing, session: Session): Promise<ReleaseDecision> {
  const { setting } = diffing;
  const intent = await provisionalIntent(wanted.command, session);
  const { history, baseline, rendered } = intent.observed ?? {};
  const last = await history?.last?.read();
  const live = await liveVerdict(intent, setting, session);
  const differs = !last || !baseline || live.differs || manifestsDiffer(intent, last, setting);
  if (differs || live.fails) {
    const warnings = kindWarnings(intent, wanted, diffing);
    return {
      intent: warnings.length > 0 ? joinIntents([await amended(intent), { steps: [], problems: warnings }]) : intent,
      failsInDiff: live.fails,
    };
  }
  const alone = await leftAloneIntent(last, session);
  if (setting.looksUp || !rendered?.readings.some(({ read }) => read.about === 'objects')) return { intent: alone };
  const unchecked = {
    what: `whether helmfile leaves ${wanted.spec.name} alone`,
    reason: 'its chart uses lookup, which finds nothing under helm-diff, so that may see a change',
    gates: ['unverified'],
  };
  return { intent: { ...alone, unchecked: [unchecked] } };
}

/** In the modes that read live objects, drift is a change too. With dry runs, kplan's plugin also fails on a refusal. */
async function liveVerdict(
  intent: DeployIntent,
  { mode, isKplan }: DiffSetting,
  { cluster, connection, asDeployer, mode: planned }: Session,
): Promise<{ readonly differs: boolean; readonly fails: boolean }> {
  if (mode === 'source' || planned === 'source') return { differs: false, fails: false };
  const setting = { cluster, mode: planned, deployer: deployerOf(connection, asDeployer) };
  const { predictions } = await predict(await amended(intent), setting);
  const isRefused = predictions.some(failsCommand) || (intent.problems ?? []).some(isError);
  return {
    differs: isRefused || predictions.some(({ step, action }) => !isAside(step) && action !== 'unchanged'),
    fails: isRefused && isKplan && mode !== 'three-way',
  };
}

/** The diff of every release comes before the first deploy, and so before an earlier release has brought its CRDs. */
function kindWarnings(intent: DeployIntent, { spec, state }: WantedRelease, { plugin, setting }: Diffing): Problem[] {
  const validates = plugin.kind === 'helm-diff' || (setting.isKplan && ['server', 'full'].includes(setting.mode));
  const isInstall = !intent.observed?.baseline;
  const isExcused = settingOf('disableValidation', spec, state) || (isInstall && spec.disableValidationOnInstall);
  const unserved = intent.steps.find(({ type, submitted }) => submitted && !type);
  if (!validates || isExcused || !unserved || (intent.problems ?? []).some(isError)) return [];
  const message = `the cluster does not serve its kind yet, so the diff that "helmfile apply" makes of ${spec.name} may fail before anything is deployed`;
  const hint = 'Set disableValidationOnInstall on the release, or use helmfile sync.';
  return [problemOf('diff-may-fail', message, { object: unserved.ref, hint })];
}
