// What Helm does to its own records. None of it is among the changes, but any of it can be refused.
import type { ResourceType } from '../../cluster/cluster.js';
import { valueOf, type Arguments } from '../../flags/flags.js';
import type { Environment } from '../../host/host.js';
import type { Step } from '../../intent/step.js';
import { refOf, type KubeObject } from '../../objects/object.js';
import { baseStep } from './decide.js';
import { storageType, type History, type Revision } from './history.js';
import type { WriteMethod } from './method.js';
import { RECORD_TYPE, recordMetadata } from './record.js';

const USUAL_HISTORY_MAX = 10;

interface Bookkeeping {
  /** Trims the history, and stores the revision as pending. */
  readonly opening: readonly Step[];
  /** Marks the revision as deployed. */
  readonly closing: Step;
}

export function bookkeepingOf(
  { history, args, env }: { readonly history: History; readonly args: Arguments; readonly env: Environment },
  method: WriteMethod,
): Bookkeeping {
  const type = storageType(env);
  const record = recordStep(type, (history.last?.number ?? 0) + 1, method);
  // Helm passes over a variable that is no whole number.
  const fromVariable = /^[-+]?\d+$/.exec(env.HELM_MAX_HISTORY ?? '')?.[0];
  const most = Number(valueOf(args, 'history-max') ?? fromVariable ?? USUAL_HISTORY_MAX);
  const trimmed = outdated(history, most).map(({ number }) => recordDeletion(type, number, method));
  // An empty record meets the same missing namespace, quota and admission.
  const creation: Step = { ...record, desired: record.submitted, write: { mechanism: 'create' } };
  return {
    opening: [...trimmed, creation],
    closing: { ...record, submitted: null, alsoSends: ['update'], needsSuccess: true },
  };
}

/** The oldest revisions, to make room for one more. The deployed one always stays. */
function outdated({ revisions }: History, most: number): Revision[] {
  const deployed = revisions.findLast(({ status }) => status === 'deployed');
  const excess = most > 0 ? revisions.length + 1 - most : 0;
  return revisions.filter((revision) => revision !== deployed).slice(0, Math.max(0, excess));
}

export function recordDeletion(type: ResourceType, revision: number, method: WriteMethod): Step {
  return { ...recordStep(type, revision, method), submitted: null, alsoSends: ['delete'] };
}

function recordStep(type: ResourceType, revision: number, method: WriteMethod): Step {
  const { name } = method.release;
  const namespace = method.storageNamespace ?? method.release.namespace;
  const object: KubeObject = {
    apiVersion: 'v1',
    kind: type.kind,
    metadata: recordMetadata({ name, namespace }, revision, 'pending-upgrade'),
    ...(type.kind === 'Secret' && { type: RECORD_TYPE }),
    data: { release: '' },
  };
  const step = baseStep({ object, ref: refOf(object), type, live: null, source: 'the release record' }, method);
  return { ...step, submitted: object, onFailure: 'stop', isBookkeeping: true };
}
