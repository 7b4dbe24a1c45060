// Whether the merge reaches a HelmRelease, and what that then does.
import { rememberingReads } from '../../../cluster/remembering.js';
import type { Destination } from '../../../gitops/destination.js';
import { joinIntents } from '../../../intent/join.js';
import type { Intent } from '../../../intent/step.js';
import type { Session } from '../../../intent/tool.js';
import { refOf, type KubeObject } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { observedIntent, type SessionSetting } from '../../../planner/observing.js';
import { sessionAfter } from '../../../planner/session-after.js';
import { historyIn } from '../../../tools/helm/history.js';
import type { ReleaseRecord } from '../../../tools/helm/record.js';
import type { Scope, Unit } from '../model/scope.js';
import { helmReleaseSpecOf } from '../model/specs.js';
import { suspendedUnit, unitOf } from '../model/units.js';
import { idOf, worldOf, type World } from '../model/world.js';
import { isAnotherRelease, madeBy, placeOf, upgrades, type Wanted } from './action.js';
import { chartInputsOf, hasMovedChart } from './chart-origin.js';
import { chartOf } from './chart.js';
import { chartOnDisk, deployed, sessionAt, uninstalled, untouched } from './deploy.js';
import { valueSourcesOf, valuesOf, type Values } from './values.js';

/** The cluster as a release will find it. */
export interface Surroundings {
  /** A release that lacks a kind is planned again, after all the others. */
  readonly round: 'first' | 'again';
  settingOn(destination: Destination): SessionSetting;
}

export async function isReleaseReached(object: KubeObject, world: World, scope: Scope): Promise<boolean> {
  if (scope.plansAll || world.isMoved(object) || valueSourcesOf(object).some(world.isMoved)) return true;
  // Where that cannot be told, planning it names the reason.
  return hasMovedChart(object, world, scope).catch(() => true);
}

export function releaseUnit(object: KubeObject, world: World, surroundings: Surroundings, scope: Scope): Promise<Unit> {
  return unitOf(object, scope.installation.helm, scope, async (destination) => {
    const spec = helmReleaseSpecOf(object);
    if (spec.suspend) return suspendedUnit(object);
    const [chart, { values, secretPlaces }] = await Promise.all([
      chartOf(object, world, scope),
      valuesOf(object, world, scope.ledger),
    ]);
    // An edited release is nearly always upgraded, so its chart is fetched while its history is read.
    if (world.isMoved(object)) chartOnDisk(chart, scope).catch(() => {});
    const { name, namespace } = placeOf(object);
    notePlaces(`${namespace}/${name}`, secretPlaces, scope);
    const wanted = { object, live: world.live(object), chart, values };
    await noteOldSecrets(wanted.live, scope);
    const intent = await scope.once(['release', idOf(object), spec, chart.key, values, surroundings.round], () =>
      observedIntent(surroundings.settingOn(destination), (session) => releaseIntent(wanted, session, scope)),
    );
    return { intent, inputs: [...chartInputsOf(object, world), ...valueSourcesOf(object).map(idOf)] };
  });
}

async function releaseIntent(wanted: Wanted, given: Session, scope: Scope): Promise<Intent> {
  const { object, live, chart } = wanted;
  const place = placeOf(object);
  const made = madeBy(live);
  if (made && isAnotherRelease(made, object, chart)) {
    // Helm looks for an object that names no namespace in the new one.
    const removal = await uninstalled(
      object,
      made.name,
      sessionAt({ ...made, namespace: place.namespace }, given),
      scope,
    );
    const isReleaseGone = made.name === place.name && made.storageNamespace === place.storageNamespace;
    const session = { ...sessionAt(place, sessionAfter(removal, given, [])), isReleaseGone };
    const problems = made.namespace === place.namespace ? [] : [leftBehind(object, made.namespace)];
    return joinIntents([removal, await deployed(wanted, 'install', session, scope), { steps: [], problems }]);
  }
  // An upgrade asks for the same history again.
  const session = sessionAt(place, { ...given, cluster: rememberingReads(given.cluster) });
  const { last } = await historyIn(place.name, session, { needsBaseline: true });
  const record = last?.status === 'uninstalled' ? undefined : await last?.read();
  if (!record || upgrades(wanted, record)) return deployed(wanted, record ? 'upgrade' : 'install', session, scope);
  const intent = await untouched(object, record, session);
  return { ...intent, problems: [...(intent.problems ?? []), ...idleWarnings(wanted, record)] };
}

function leftBehind(object: KubeObject, namespace: string): Problem {
  const message = `its namespace changes, and the objects whose manifests name none stay behind in ${namespace}`;
  return problemOf('edit-has-no-effect', message, { object: refOf(object), hint: 'Delete them by hand afterwards.' });
}

function idleWarnings({ object, chart }: Wanted, { status, revision }: ReleaseRecord): Problem[] {
  const details = { object: refOf(object) };
  if (status === 'failed') {
    return [
      problemOf(
        'release-not-deployed',
        `revision ${revision} has failed, and nothing here gives it another try`,
        details,
      ),
    ];
  }
  if (!chart.hasEdits) return [];
  const message = `the chart is edited, but its version stays ${chart.version}, so Flux does not upgrade the release`;
  return [
    problemOf('edit-has-no-effect', message, {
      ...details,
      hint: 'Raise the version in Chart.yaml, or set reconcileStrategy: Revision.',
    }),
  ];
}

/** For one that is deleted. */
export function removedRelease(object: KubeObject, surroundings: Surroundings, scope: Scope): Promise<Unit> {
  return unitOf(object, scope.installation.helm, scope, async (destination) => {
    const made = madeBy(object);
    if (!made || helmReleaseSpecOf(object).suspend) return { isRemoved: true, intent: { steps: [] } };
    await noteOldSecrets(object, scope);
    const intent = await scope.once(['uninstall', idOf(object)], () =>
      observedIntent(surroundings.settingOn(destination), (session) =>
        uninstalled(object, made.name, sessionAt(made, session), scope),
      ),
    );
    return { isRemoved: true, intent };
  });
}

/** The values that a release has now may have come from Secrets that it will no longer read. */
async function noteOldSecrets(live: KubeObject | undefined, scope: Scope): Promise<void> {
  const made = madeBy(live);
  if (!live || !made || !valueSourcesOf(live).some(({ kind }) => kind === 'Secret')) return;
  const old = await valuesOf(live, worldOf(scope.live, new Map(), scope.reads), scope.ledger).catch(() => undefined);
  notePlaces(`${made.namespace}/${made.name}`, old?.secretPlaces ?? [], scope);
}

function notePlaces(release: string, places: Values['secretPlaces'], { ledger }: Scope): void {
  if (places) ledger.values.set(release, [...(ledger.values.get(release) ?? []), ...places]);
}
