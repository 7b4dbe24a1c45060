// What Argo CD does for an Application that the merge reaches.
import { NAMESPACES, SECRETS } from '../../../cluster/well-known.js';
import { rightsOf } from '../../../gitops/accounts.js';
import type { Destination } from '../../../gitops/destination.js';
import { equal } from '../../../objects/json.js';
import { refOf, type KubeObject } from '../../../objects/object.js';
import { isSecret } from '../../../objects/secret.js';
import { counted } from '../../../objects/text.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { travellingSecretsOf } from '../../../secrets/contents.js';
import { nameOfCluster } from '../clusters.js';
import { compareOptionsOf, idOf } from '../model/kinds.js';
import { accountOf, faultOfApplication, faultOfReach, type Placement } from '../model/project.js';
import type { Scope, Unit } from '../model/scope.js';
import { applicationSpecOf } from '../model/specs.js';
import type { World } from '../model/world.js';
import { entriesOfApplication } from '../sources/layout.js';
import { capabilitiesOf, renderingOf } from '../sources/manifests.js';
import { compared } from '../sync/compare.js';
import { rulesFor, withIgnoredAsLive } from '../sync/ignored.js';
import { listedBy, observeObjects, type Wanted } from '../sync/observe.js';
import { automationOf, triggerOf } from '../sync/trigger.js';
import { clusterOf, forbidden, placementOf, unitOn, type UnitParts } from './placement.js';
import { timed } from './timing.js';

interface Case {
  readonly application: KubeObject;
  readonly destination: Destination;
  readonly placement: Placement;
  readonly isMoved: boolean;
}

export async function applicationUnit(application: KubeObject, world: World, scope: Scope): Promise<Unit> {
  const unit = await unitOn(application, world.all('Secret'), scope, async (destination, cluster) => {
    const placement = placementOf(application, cluster, world);
    const parts = await partsOf({ application, destination, placement, isMoved: world.isMoved(application) }, scope);
    const problems = [...(parts.intent.problems ?? []), ...strandings(application, placement, scope)];
    return { ...parts, intent: { ...parts.intent, problems } };
  });
  return unit.values ? unit : withLiveSecrets(unit, scope);
}

/** It has not been rendered, so only its live Secrets tell which of the values in its parent's diff are secret. */
async function withLiveSecrets(unit: Unit, { live }: Scope): Promise<Unit> {
  const { destination, id, intent } = unit;
  if (typeof destination === 'string') return unit;
  const wanted = listedBy(live.get(id)).flatMap(({ ref }) => (isSecret(ref) ? [{ ...ref, type: SECRETS }] : []));
  const found = await destination.cluster.getMany(wanted).catch(() => []);
  return { ...unit, intent: { ...intent, secrets: found.flatMap((one) => (one ? travellingSecretsOf(one) : [])) } };
}

async function partsOf(given: Case, scope: Scope): Promise<UnitParts> {
  const { application, destination, placement, isMoved } = given;
  const { cluster } = destination;
  const { destination: wanted, syncPolicy } = applicationSpecOf(application);
  const { namespace } = application.metadata;
  const siblings = entriesOfApplication(application, scope);
  const fault = faultOfApplication(placement, {
    foreignNamespace: namespace === scope.settings.namespace ? undefined : namespace,
    urls: siblings.map(({ spec }) => spec.repoURL),
    destinationNamespace: wanted.namespace,
  });
  if (fault) return { intent: forbidden(application, fault) };

  const createsNamespace = syncPolicy.syncOptions.includes('CreateNamespace=true') && wanted.namespace !== '';
  const capabilities = await scope.once(['capabilities', destination.name], () => capabilitiesOf(cluster));
  const [{ manifests, revisions, values, secrets, unchecked }, liveNamespace] = await Promise.all([
    renderingOf({ application, siblings, capabilities }, scope),
    createsNamespace
      ? scope.once(['namespace', destination.name, wanted.namespace], () =>
          cluster.get(NAMESPACES, { name: wanted.namespace }),
        )
      : null,
  ]);
  const site = { application, cluster, server: placement.cluster.server };
  const observed = await observeObjects(manifests, site, scope);
  const outOfReach = observed.objects.map(({ ref }) => faultOfReach(placement.cluster, ref)).find(Boolean);
  if (outOfReach) return { intent: forbidden(application, outOfReach) };

  const comparisons = await Promise.all(observed.objects.map((one) => compared(one, site, scope)));
  const objects = await Promise.all(observed.objects.map((one) => asSent(one, application, scope)));
  const outOfSync = new Set(objects.filter((_, index) => comparisons[index]?.differs));
  const trigger = triggerOf({
    application,
    live: scope.live.get(idOf(application)),
    isMoved,
    revisions,
    differs: outOfSync.size > 0,
    hasExtras: observed.extras.some(({ live }) => !compareOptionsOf(live).includes('IgnoreExtraneous')),
  });
  // One who syncs by hand must prune too, to get it in sync.
  const prunes = automationOf(application)?.prune ?? true;
  const request = {
    ...observed,
    objects,
    application,
    placement,
    outOfSync,
    faults: comparisons.flatMap((one) => one.fault ?? []),
    heals: trigger === 'heal',
    prunes,
    liveNamespace,
  };
  const parts = await asAccount(timed(trigger, request), given, scope);
  const intent = { ...parts.intent, secrets, unchecked: [...(parts.intent.unchecked ?? []), ...unchecked] };
  return { ...parts, intent, values };
}

async function asSent(wanted: Wanted, application: KubeObject, { settings, runJq }: Scope): Promise<Wanted> {
  const { ref, object, live } = wanted;
  const spec = applicationSpecOf(application);
  if (!live || !spec.syncPolicy.syncOptions.includes('RespectIgnoreDifferences=true')) return wanted;
  return { ...wanted, object: await withIgnoredAsLive(object, live, rulesFor(ref, spec, settings), runJq) };
}

async function asAccount(
  parts: UnitParts,
  { application, destination, placement }: Case,
  scope: Scope,
): Promise<UnitParts> {
  const { intent, waiting } = parts;
  const steps = [...intent.steps, ...(waiting?.steps ?? [])];
  if (!scope.settings.impersonates || steps.every(({ write }) => write.mechanism === 'none')) return parts;
  const user = accountOf(
    placement,
    applicationSpecOf(application).destination.namespace,
    application.metadata.namespace ?? '',
  );
  if (!user) {
    return {
      intent: forbidden(application, `the project ${placement.name} names no service account for its destination`),
    };
  }
  const { denied, unchecked } = await rightsOf(user, steps, destination, scope);
  return { ...parts, intent: { ...intent, unchecked }, denied };
}

function strandings(application: KubeObject, { cluster }: Placement, scope: Scope): Problem[] {
  const live = scope.live.get(idOf(application));
  const count = listedBy(live).length;
  if (!live || count === 0 || equal(applicationSpecOf(live).destination, applicationSpecOf(application).destination)) {
    return [];
  }
  const former = clusterOf(live, scope.live.values(), scope);
  if (former.server === cluster.server) return [];
  const message = `it moves to another cluster, and leaves ${counted(count, 'object')} behind in ${nameOfCluster(former)}`;
  return [problemOf('objects-stranded', message, { object: refOf(application), hint: 'Delete them there by hand.' })];
}
