// One target of a saved plan, against its cluster.
import type { OpenedCluster } from '../../cluster/cluster.js';
import { optionalReads } from '../../cluster/optional-reads.js';
import type { Host } from '../../host/host.js';
import { sourceIntent } from '../../intent/from-manifests.js';
import { KplanError } from '../../objects/errors.js';
import { firstOfEach } from '../../objects/grouping.js';
import { hasGeneratedName, keyOf, type KubeObject } from '../../objects/object.js';
import { counted } from '../../objects/text.js';
import { isChanged, willFail } from '../../plan/summary.js';
import type { Change, Mode, Target } from '../../plan/types.js';
import { maskerOf } from '../../planner/masking.js';
import type { PlanOptions } from '../../planner/options.js';
import { releaseState } from '../../tools/helm/record.js';
import type { Examined } from '../clusters.js';
import { anotherCluster, isSameCluster, NO_IDENTITY } from '../identity.js';
import { objectFindings } from './objects.js';
import { readReleases, releaseFindings } from './releases.js';

export type SavedTarget = Target & { readonly mode: Mode };

export async function verifyTarget(
  saved: SavedTarget,
  place: OpenedCluster & { readonly host: Host },
  options: PlanOptions,
): Promise<Examined> {
  const { cluster } = place;
  if (!saved.complete) {
    throw new KplanError(
      'invalid-plan',
      `the plan for ${saved.cluster} is incomplete, so the cluster cannot be held to it`,
      {
        hint: 'Make the plan again, and mend what it reports.',
      },
    );
  }
  const optional = optionalReads();
  const session = { ...place, optional, mode: 'three-way', showSecrets: options.showSecrets } as const;
  const changes = firstOfEach(saved.changes.filter((change) => !isNameless(change)).toReversed(), keyOf).toReversed();
  // A deploy that is foreseen to fail leaves a record that the plan does not describe.
  const [lives, releases, identity] = await Promise.all([
    readObjects(changes, place),
    readReleases(willFail(saved) ? [] : saved.releases, session),
    cluster.identify(),
  ]);
  const here = { cluster: cluster.context, identity, changes: lives.map((live) => ({ uid: live?.metadata.uid })) };
  if (isAnotherCluster(saved, here)) throw anotherCluster([saved], here);

  const known = {
    ...sourceIntent(
      [],
      lives.flatMap((object) => (object ? [{ object, source: '' }] : [])),
    ),
    releases: releases.map(({ planned, record }) => ({
      ...planned,
      before: null,
      after: record ? releaseState(record) : null,
    })),
    secrets: releases.flatMap(({ secrets }) => secrets),
  };
  const masker = maskerOf(
    known,
    known.steps.map((step) => ({ step, predicted: null })),
    cluster,
    options,
  );
  const lacksRules = (saved.rules ?? []).some((rule) => !options.ruleTexts?.includes(rule));
  const setting = {
    masker,
    rules: options.rules,
    mode: saved.mode,
    mayHide: lacksRules || (!saved.plannedAt && !!saved.hidden),
  };
  const findings = [
    ...releases.map((release) => releaseFindings(release, masker)),
    ...(await objectFindings(
      changes.map((change, index) => ({ change, live: lives[index] ?? null })),
      setting,
    )),
  ];
  const name = { cluster: saved.cluster, ...(saved.profile && { profile: saved.profile }) };
  const where = { ...name, cluster: saved.cluster ?? undefined };
  const unchecked = optional.unchecked();
  return {
    target: {
      ...name,
      identity,
      complete: true,
      releases: [],
      changes: [],
      drift: [],
      hooks: [],
      problems: [],
      ...(unchecked.length > 0 && { unchecked }),
    },
    departures: findings.flatMap(({ departure }) => (departure ? [{ ...where, ...departure }] : [])),
    objects: changes.length,
    uncheckedFields: findings.reduce((sum, { uncheckedFields }) => sum + uncheckedFields, 0),
    reservations: reservationsOn(saved, setting.mayHide),
  };
}

/** The server makes up its name, and the plan shows only how that starts. */
function isNameless(change: Change): boolean {
  return hasGeneratedName(change) || change.after?.metadata.generateName === change.name;
}

/** Where no uid says so, another address alone does not: the plan may have had no object to recognize it by. */
function isAnotherCluster(saved: Target, here: Parameters<typeof isSameCluster>[1]): boolean {
  const isKnown = Boolean(saved.identity?.uid && here.identity?.uid) || saved.changes.some(({ uid }) => uid);
  return isKnown && isSameCluster(saved, here) === false;
}

async function readObjects(changes: readonly Change[], { cluster }: OpenedCluster): Promise<(KubeObject | null)[]> {
  const discovery = await cluster.discover();
  const wanted = changes.flatMap((change) => {
    const type = discovery.find(change.after ?? change);
    return type ? [{ type, namespace: change.namespace, name: change.name, change }] : [];
  });
  const objects = await cluster.getMany(wanted);
  const byChange = new Map(wanted.map(({ change }, index) => [change, objects[index]]));
  return changes.map((change) => byChange.get(change) ?? null);
}

function reservationsOn({ identity, changes }: Target, mayHide: boolean): string[] {
  const unstamped = changes.filter((change) => !isChanged(change) && !change.writers).length;
  const nameless = changes.filter(isNameless).length;
  return [
    !identity && NO_IDENTITY,
    unstamped > 0 && !identity && `the plan holds nothing of ${counted(unstamped, 'object')} that it leaves unchanged`,
    nameless > 0 && `the plan cannot name ${counted(nameless, 'object')} with a generated name`,
    mayHide && 'the plan was made with other rules, so a field that it lacks is not counted',
  ].filter((text) => typeof text === 'string');
}
