// What becomes of the objects of an Application that is deleted. The live one decides that, by its finalizers.
import type { Step } from '../../../intent/step.js';
import { listAt } from '../../../objects/json.js';
import { keyOf, keyOfObject, type KubeObject } from '../../../objects/object.js';
import { HOOK_FINALIZERS, RESOURCES_FINALIZER } from '../model/kinds.js';
import type { Scope, Unit } from '../model/scope.js';
import { entriesOfApplication } from '../sources/layout.js';
import { capabilitiesOf, renderingOf } from '../sources/manifests.js';
import { fixedSource } from '../sources/source.js';
import { observeObjects, type Extra, type Site } from '../sync/observe.js';
import { isHook, waveOf } from '../sync/phases.js';
import { hookSteps, removalOption } from '../sync/sync.js';
import { methodOf, orphanStep, removalStep } from '../sync/writes.js';
import { unitOn } from './placement.js';
import { untilConfirmed } from './timing.js';

function finalizersOf(application: KubeObject): string[] {
  return listAt(application, 'metadata', 'finalizers').map(String);
}

export function cascades(application: KubeObject): boolean {
  return finalizersOf(application).some((name) => name.startsWith(RESOURCES_FINALIZER));
}

export async function removedApplication(application: KubeObject, scope: Scope): Promise<Unit> {
  const hasHooks = finalizersOf(application).some((name) => HOOK_FINALIZERS.test(name));
  const isDeleted = ({ live }: Extra): boolean =>
    cascades(application) &&
    removalOption('Delete', live, application) !== 'false' &&
    live.metadata.annotations?.['helm.sh/resource-policy'] !== 'keep';

  const unit = await unitOn(application, scope.live.values(), scope, async ({ cluster }, { server }) => {
    const site = { application, cluster, server };
    const { extras } = await observeObjects([], site, scope);
    const others = extras.filter(({ ref }) => keyOf(ref) !== keyOfObject(application));
    const hooks = hasHooks ? await deletionHooks(site, scope) : [];
    const during = (phase: string, wave: number): Step[] =>
      hooks.flatMap((step) =>
        step.hook?.event === phase ? { ...step, wave, wait: { begins: 'after-writes', needs: 'all-pods' } } : [],
      );
    const deletions = others.filter(isDeleted).sort((a, b) => waveOf(b.live) - waveOf(a.live));
    const steps = [
      ...others.filter((one) => !isDeleted(one)).map(orphanStep),
      ...during('PreDelete', 0),
      ...deletions.map((one) => ({ ...removalStep(one), wave: 1 })),
      ...during('PostDelete', 2),
    ];
    return untilConfirmed({ steps }, 'Delete', application);
  });
  return { ...unit, isRemoved: true };
}

/** From the revision that the cluster has, since the merge may remove the files too. */
async function deletionHooks(site: Site, scope: Scope): Promise<Step[]> {
  const { application, cluster } = site;
  const siblings = entriesOfApplication(application, scope, fixedSource);
  const { manifests } = await renderingOf(
    { application, siblings, capabilities: await capabilitiesOf(cluster) },
    scope,
  );
  const { hooks } = await observeObjects(
    manifests.filter(({ object }) => isHook(object)),
    site,
    scope,
  );
  return hookSteps(hooks, ['PreDelete', 'PostDelete'], methodOf(application, [])).map((step) => ({
    ...step,
    lacksRecord: true,
  }));
}
