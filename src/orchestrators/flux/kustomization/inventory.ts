// What a Kustomization has applied, and what it deletes of that. Pure.
import type { Discovery } from '../../../cluster/cluster.js';
import type { Decision, Step } from '../../../intent/step.js';
import { listAt, stringAt } from '../../../objects/json.js';
import { groupOf, type KubeObject, type Ref } from '../../../objects/object.js';
import { hasMark, KUSTOMIZE, ownerLabels } from '../model/kinds.js';

export const MANAGER = 'kustomize-controller';

export function inventoryOf(live: KubeObject | undefined): Ref[] {
  return listAt(live, 'status', 'inventory', 'entries').flatMap((entry) => {
    const [, namespace, name = '', group, kind] =
      /^([^_]*)_(.*)_([^_]*)_([^_]*)$/.exec(stringAt(entry, 'id') ?? '') ?? [];
    const apiVersion = [group, stringAt(entry, 'v')].filter(Boolean).join('/');
    return kind ? [{ apiVersion, kind, ...(namespace && { namespace }), name: name.replaceAll('__', ':') }] : [];
  });
}

/** At whatever version is served now. */
export function locatedIn(discovery: Discovery, ref: Ref): Pick<Step, 'ref' | 'type'> {
  const type = discovery.find(ref) ?? discovery.preferred(groupOf(ref.apiVersion), ref.kind);
  return { ref: { ...ref, apiVersion: type?.apiVersion ?? ref.apiVersion }, type };
}

export function isLeftAlone(object: KubeObject | null): boolean {
  return hasMark(object, `${KUSTOMIZE}/reconcile`, 'disabled') || hasMark(object, `${KUSTOMIZE}/ssa`, 'Ignore');
}

/** For an object that has left the build. None if it is gone, or another Kustomization has taken it over. */
export function pruneSteps(located: Pick<Step, 'ref' | 'type' | 'live'>, owner: KubeObject, prunes: boolean): Step[] {
  const labels = Object.entries(ownerLabels(KUSTOMIZE, owner));
  const isOwn = (live: KubeObject | null): boolean =>
    labels.every(([key, value]) => live?.metadata.labels?.[key] === value);
  const decideOver = (live: KubeObject | null): Decision => {
    const isKept = !prunes || hasMark(live, `${KUSTOMIZE}/prune`, 'disabled') || isLeftAlone(live);
    if (!isOwn(live)) return { write: { mechanism: 'none' }, orphan: undefined };
    return isKept
      ? { write: { mechanism: 'none' }, orphan: true }
      : { write: { mechanism: 'delete' }, orphan: undefined };
  };
  if (!isOwn(located.live)) return [];
  const states = { previous: null, desired: null, submitted: null };
  return [{ ...located, ...states, ...decideOver(located.live), decideOver, manager: MANAGER, onFailure: 'continue' }];
}
