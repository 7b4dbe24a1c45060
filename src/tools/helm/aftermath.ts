// What Helm does about a failed install or upgrade: `--cleanup-on-fail`, and `--rollback-on-failure` or `--atomic`.
import { isOn } from '../../flags/flags.js';
import { distinct } from '../../intent/resolve.js';
import type { Intent, Recovery, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { keyOf, type Ref } from '../../objects/object.js';
import { problemOf } from '../../plan/problems.js';
import type { Deploy } from './command.js';
import { baseStep, removal, updateSteps, type ReleaseUpdate } from './decide.js';
import type { Fallback } from './fallback.js';
import { hookSteps } from './hooks.js';
import { idOf } from './manifest.js';
import { methodOf, type WriteMethod } from './method.js';
import { withSchemas, type ReleaseObject } from './observe.js';
import type { ObservedDeploy } from './observe-deploy.js';
import { isServed } from './served-kinds.js';
import { uninstallSteps } from './uninstall.js';
import { helmVersion, writesOverStrays } from './version.js';

export function undoable(step: Step): Step {
  return { ...step, startsRecovery: true };
}

export function aftermath(command: Deploy, found: ObservedDeploy, session: Session): Pick<Intent, 'recoveries'> {
  const { args } = command;
  const { method, operation, desired } = found.update;
  const cleansUp = isOn(args, 'cleanup-on-fail') && operation === 'upgrade';
  if (!cleansUp && !found.fallback) return {};
  const steps: Recovery['steps'] = async (created) => {
    const cleanUp = cleansUp ? cleanUpSteps(created, desired, method) : [];
    const rollback = found.fallback ? await undoingSteps(command, found, found.fallback, session) : [];
    // Helm tries every deletion of the clean-up, and gives up if one has failed.
    const waitsFor = cleanUp.map(({ ref }) => ref);
    return [...cleanUp, ...rollback.map((step) => ({ ...step, waitsFor }))];
  };
  const undoing = operation === 'install' ? 'uninstall the release again' : 'roll back to the last good revision';
  const hint = 'The changes marked as rolled back are live until then.';
  const warning = problemOf('rollback-follows', `a rollback follows the failure: Helm will ${undoing}`, { hint });
  return { recoveries: [{ release: idOf(method.release), steps, warning: found.fallback && warning }] };
}

export function cleanUpSteps(created: readonly Ref[], desired: readonly ReleaseObject[], method: WriteMethod): Step[] {
  const keys = new Set(created.map(keyOf));
  const own = distinct(desired).filter(({ ref }) => keys.has(keyOf(ref)));
  return own.map((item) => ({ ...baseStep(item, method), ...removal(false) }));
}

async function undoingSteps(
  { args }: Deploy,
  { update, definitions, embedding }: ObservedDeploy,
  { record, objects, hooks }: Fallback,
  { cluster, host }: Session,
): Promise<Step[]> {
  const { release, major } = update.method;
  if (!record) {
    return uninstallSteps({ objects: update.desired, hooks, definitions }, { ...update.method, serverSide: major > 3 });
  }

  const method = methodOf(args, { release, major, auto: record.serverSide, migrates: true }, embedding);
  const rollback: ReleaseUpdate = {
    method,
    operation: 'rollback',
    previous: update.desired,
    desired: method.serverSide ? objects : await withSchemas(objects, cluster),
    takesOwnership: true,
    refusesStrays: !embedding && !writesOverStrays(await helmVersion(host)),
    deployed: new Set(),
  };
  const hooksOn = (event: string): Step[] => hookSteps(hooks, event, method, (hook) => isServed(hook, objects));
  return [...hooksOn('pre-rollback'), ...updateSteps(rollback), ...hooksOn('post-rollback')];
}
