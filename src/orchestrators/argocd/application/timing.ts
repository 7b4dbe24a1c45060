// Which part of a sync follows from the merge, and which waits.
import { blocked } from '../../../intent/join.js';
import type { Intent } from '../../../intent/step.js';
import { equal } from '../../../objects/json.js';
import { contentOf, refOf, type KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import { applicationSpecOf } from '../model/specs.js';
import { closedWindow } from '../model/windows.js';
import type { Observation, Wanted } from '../sync/observe.js';
import { orphansAmong, splitAtConfirmation, syncOf, type RemovalOption, type SyncRequest } from '../sync/sync.js';
import { automationOf, type Trigger } from '../sync/trigger.js';
import { idleStep, recordOfHook } from '../sync/writes.js';
import type { UnitParts } from './placement.js';

export function timed(trigger: Trigger, request: SyncRequest): UnitParts {
  const { application, placement, objects, extras } = request;
  if (trigger === 'none') return { intent: idleIntent(request) };
  const { failureHooks: ifFailing, ...sync } = syncOf(request);
  if (trigger === 'by-hand') return { intent: { steps: [] }, waiting: sync, ifFailing };

  const object = refOf(application);
  const automation = automationOf(application);
  if (automation?.prune && !automation.allowEmpty && objects.length === 0 && extras.length > 0) {
    const message = 'its manifests hold no object, and an automated sync refuses to prune them all';
    const problem = problemOf('sync-refused', message, { object, hint: 'If that is meant, set automated.allowEmpty.' });
    return { intent: { steps: blocked(sync.steps, [problem]), problems: [problem] } };
  }
  const syncing = { name: object.name, destination: applicationSpecOf(application).destination };
  const closure = closedWindow(placement.project.syncWindows, syncing, new Date());
  if (closure) {
    return {
      intent: { steps: [], problems: [problemOf('sync-waits', closure, { object })] },
      waiting: sync,
      ifFailing,
    };
  }
  return { ...untilConfirmed(sync, 'Prune', application), ifFailing };
}

export function untilConfirmed(intent: Intent, option: RemovalOption, application: KubeObject): UnitParts {
  const [steps, held] = splitAtConfirmation(intent.steps, option, application);
  if (held.length === 0) return { intent };
  const message = `it halts at an object with ${option}=confirm, until someone confirms the deletion`;
  const hint = `Confirm it with: argocd app confirm-deletion ${application.metadata.name}`;
  const warning = problemOf('sync-waits', message, { object: refOf(application), hint });
  return { intent: { ...intent, steps, problems: [...(intent.problems ?? []), warning] }, waiting: { steps: held } };
}

function idleIntent({ objects, hooks, extras, problems }: Observation): Intent {
  const isEdited = (hook: Wanted): boolean => {
    const recorded = hook.unknown.length === 0 && recordOfHook(hook);
    return !!recorded && !equal(contentOf(recorded), contentOf(hook.object));
  };
  const message = 'a change to a hook alone starts no sync, so it does not run now';
  const warnings = hooks
    .filter(isEdited)
    .map(({ ref }) => problemOf('edit-has-no-effect', message, { object: ref, hint: 'To run it, sync by hand.' }));
  return { steps: [...objects.map(idleStep), ...orphansAmong(extras)], problems: [...problems, ...warnings] };
}
