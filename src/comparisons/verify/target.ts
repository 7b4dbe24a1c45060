// One target of a saved plan, against its cluster.
import type { OpenedCluster } from '../../cluster/cluster.js';
import { optionalReads } from '../../cluster/optional-reads.js';
import { sourceIntent } from '../../intent/from-manifests.js';
import { KplanError } from '../../objects/errors.js';
import { firstOfEach } from '../../objects/grouping.js';
import { hasGeneratedName, keyOf, type KubeObject } from '../../objects/object.js';
import { counted } from '../../objects/text.js';
import { inTarget } from '../../plan/about.js';
import { emptyTarget } from '../../plan/empty-target.js';
import type { TargetWithMode } from '../../plan/join.js';
import { isChanged, willFail } from '../../plan/summary.js';
import type { Change, Target } from '../../plan/types.js';
import { maskerOf } from '../../planner/masking.js';
import type { PlanOptions } from '../../planner/options.js';
import type { Masker } from '../../secrets/mask.js';
import { releaseState } from '../../tools/helm/record.js';
import type { ClusterAtHand, Examined } from '../clusters.js';
import { anotherCluster, isSameCluster, NO_IDENTITY } from '../identity.js';
import { objectFindings } from './objects.js';
import { readReleases, releaseFindings, type ReadRelease } from './releases.js';

export async function verifyTarget(
  saved: TargetWithMode,
  atHand: ClusterAtHand,
  options: PlanOptions,
): Promise<Examined> {
  const { cluster } = atHand;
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
  const session = { ...atHand, optional, mode: 'three-way', showSecrets: options.showSecrets } as const;
  const changes = lastOfEachObject(saved.changes.filter((change) => !isNameless(change)));
  // A deploy that is foreseen to fail leaves a record that the plan does not describe.
  const [lives, releases, identity] = await Promise.all([
    readObjects(changes, atHand),
    readReleases(willFail(saved) ? [] : saved.releases, session),
    cluster.identify(),
  ]);
  const here = { cluster: cluster.context, identity, changes: lives.map((live) => ({ uid: live?.metadata.uid })) };
  if (isAnotherCluster(saved, here)) throw anotherCluster([saved], here);

  const masker = liveMasker(lives, releases, atHand, options);
  const lacksRules = (saved.rules ?? []).some((rule) => !options.ruleTexts?.includes(rule));
  const hasUnrecordedRules = !saved.plannedAt && saved.hidden !== undefined;
  const mayHide = lacksRules || hasUnrecordedRules;
  const objects = changes.map((change, index) => ({ change, live: lives[index] ?? null }));
  const findings = [
    ...releases.map((release) => releaseFindings(release, masker)),
    ...(await objectFindings(objects, { masker, rules: options.rules, mode: saved.mode, mayHide })),
  ];
  const name = { cluster: saved.cluster, ...(saved.profile && { profile: saved.profile }) };
  const where = inTarget(saved);
  const unchecked = optional.unchecked();
  return {
    target: { ...emptyTarget({ ...name, identity }), ...(unchecked.length > 0 && { unchecked }) },
    departures: findings.flatMap(({ departure }) => (departure ? [{ ...where, ...departure }] : [])),
    objects: changes.length,
    uncheckedFields: findings.reduce((sum, { uncheckedFields }) => sum + uncheckedFields, 0),
    reservations: reservationsOn(saved, mayHide),
  };
}

/** A command may write an object twice, and the cluster then holds the later result. */
function lastOfEachObject(changes: readonly Change[]): Change[] {
  return firstOfEach(changes.toReversed(), keyOf).toReversed();
}

/** Knows the secrets of the live objects and of the releases' records. */
function liveMasker(
  lives: readonly (KubeObject | null)[],
  releases: readonly ReadRelease[],
  { cluster }: OpenedCluster,
  options: PlanOptions,
): Masker {
  const manifests = lives.flatMap((object) => (object ? [{ object, source: '' }] : []));
  const intent = {
    ...sourceIntent([], manifests),
    releases: releases.map(({ planned, record }) => ({
      ...planned,
      before: null,
      after: record ? releaseState(record) : null,
    })),
    secrets: releases.flatMap(({ secrets }) => secrets),
  };
  const predictions = intent.steps.map((step) => ({ step, predicted: null }));
  return maskerOf(intent, predictions, cluster, options);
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
