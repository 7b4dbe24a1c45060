// A command typed by hand may change an object that a controller keeps as Git says, and will change back.
import type { Intent } from '../intent/step.js';
import { keyOf, type KubeObject } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import { isChanged } from '../plan/summary.js';
import type { Problem, Target } from '../plan/types.js';

export function managedElsewhere({ steps }: Intent, { changes }: Target): Problem[] {
  const changed = new Set(changes.filter((change) => isChanged(change) && change.outcome === 'applied').map(keyOf));
  return steps.flatMap(({ ref, live }) => {
    const manager = live && managerOf(live);
    // Taking the key out warns only once of an object that several steps write.
    if (!manager || !changed.delete(keyOf(ref))) return [];
    const hint = 'Make the change where that reads it from, or suspend it first.';
    return [problemOf('managed-elsewhere', `${manager} manages it, and may undo this change`, { object: ref, hint })];
  });
}

function managerOf({ metadata: { labels = {}, annotations = {} } }: KubeObject): string | undefined {
  const ofFlux = (group: string, kind: string): string | undefined => {
    const name = labels[`${group}.toolkit.fluxcd.io/name`];
    return name && `Flux's ${kind} ${labels[`${group}.toolkit.fluxcd.io/namespace`]}/${name}`;
  };
  const application =
    annotations['argocd.argoproj.io/tracking-id']?.split(':')[0] ?? labels['argocd.argoproj.io/instance'];
  const isSveltos = labels['projectsveltos.io/reason'] ?? annotations['projectsveltos.io/owner-name'];
  const isLeftByFlux = /^disabled$/i.test({ ...labels, ...annotations }['kustomize.toolkit.fluxcd.io/reconcile'] ?? '');
  return (
    (isLeftByFlux ? undefined : ofFlux('kustomize', 'Kustomization')) ??
    ofFlux('helm', 'HelmRelease') ??
    (application && `Argo CD's Application ${application}`) ??
    (isSveltos && 'Sveltos')
  );
}
