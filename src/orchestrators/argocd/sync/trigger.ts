// Whether the merge starts a sync. Pure.
import { equal, getIn, own, stringAt, type Json } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { applicationSpecOf, type ApplicationSpec } from '../model/specs.js';
import { withoutZeros } from '../model/zeros.js';
import { revisionsIn, sourcesIn } from '../sources/source.js';

/** `full`: every object and every hook. `heal`: only what is OutOfSync. `by-hand`: nothing, until someone asks. */
export type Trigger = 'full' | 'heal' | 'by-hand' | 'none';

interface Situation {
  readonly application: KubeObject;
  readonly live: KubeObject | undefined;
  /** The merge adds the Application, or changes its spec. */
  readonly isMoved: boolean;
  /** One for each source; empty for a commit that does not exist yet. */
  readonly revisions: readonly string[];
  /** Whether any object is missing or differs. */
  readonly differs: boolean;
  readonly hasExtras: boolean;
}

export function automationOf(application: KubeObject): ApplicationSpec['syncPolicy']['automated'] {
  const { automated } = applicationSpecOf(application).syncPolicy;
  return automated?.enabled ? automated : undefined;
}

export function triggerOf(situation: Situation): Trigger {
  const { application, live, isMoved, revisions, hasExtras } = situation;
  const automation = automationOf(application);
  const last = getIn(live, ['status', 'operationState']);
  const result = own(last, 'syncResult');
  const differs = situation.differs || changesNamespace(application, own(result, 'managedNamespaceMetadata'));
  if (!differs && !hasExtras) return 'none';
  if (!automation) return 'by-hand';
  if (!differs && !automation.prune) return 'none';
  const hasSameSources = equal(withoutZeros(sourcesIn(application.spec)), withoutZeros(sourcesIn(result)));
  const isTried = hasSameSources && !revisions.includes('') && equal(revisions, revisionsIn(result));
  if (!isTried) return 'full';
  if (automation.selfHeal && stringAt(last, 'phase') === 'Succeeded') return 'heal';
  return isMoved ? 'by-hand' : 'none';
}

function changesNamespace({ spec }: KubeObject, synced: Json | undefined): boolean {
  const wanted = getIn(spec, ['syncPolicy', 'managedNamespaceMetadata']);
  return wanted != null && !equal(withoutZeros(wanted), withoutZeros(synced ?? null));
}
