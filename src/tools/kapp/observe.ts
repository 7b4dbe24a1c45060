// Reads what kapp would read for a deploy or a delete.
import type { Cluster } from '../../cluster/cluster.js';
import { readLive } from '../../intent/resolve.js';
import { keyOfObject, refOf, type KubeObject } from '../../objects/object.js';
import type { Problem } from '../../plan/types.js';
import { neighboursOf, newRecordOf, type App } from './app.js';
import { changesBetween, compared, type KappChange } from './changes.js';
import { breachesOfFlags, otherOwnerOf, ownedByAnother, recordsAmong } from './checks.js';
import type { Observations } from './decide.js';
import { DEFAULT_CONFIG } from './defaults/config.js';
import { findLabelled, type AppReader } from './existing.js';
import type { KappInput } from './input.js';
import { annotationOf, isTransient, kappKey } from './marks.js';
import { prepare, type KappRun } from './prepare.js';
import type { Overlay, Rebaser } from './rebase.js';

export async function observeDeploy(
  input: KappInput,
  run: KappRun,
  reader: AppReader,
  overlay: Overlay,
): Promise<Observations> {
  const { cluster } = reader;
  const { options } = run;
  const prepared = prepare(input, run);
  const manifests = prepared.manifests.filter(({ object }) => options.filter(object));
  const objects = manifests.map(({ object }) => object);
  const wanted = new Map(objects.map((object) => [kappKey(object), object]));
  const unfiltered = prepared.manifests.map(({ object }) => object);
  const labelled = await findLabelled(unfiltered, run, reader);

  // A listed object is read again if the input has it at another version.
  const listed = labelled.objects.filter((live) => (wanted.get(kappKey(live)) ?? live).apiVersion === live.apiVersion);
  const labelledKeys = new Set(labelled.objects.map((live) => kappKey(live)));
  const listedKeys = new Set(listed.map((live) => kappKey(live)));
  const unlisted = objects.filter((object) => !listedKeys.has(kappKey(object)));
  const byName = await readAll(unlisted, run, cluster);
  const found = byName.filter((live) => options.adoptsUnlabelled || labelledKeys.has(kappKey(live)));
  const existing = [...listed, ...found].filter(
    (live) => options.filter(live) && (!options.patch || wanted.has(kappKey(live))),
  );

  const rebaser = { config: input.config, overlay, againstLastApplied: options.againstLastApplied };
  const isIgnored = (change: KappChange): boolean =>
    change.op === 'delete' && !options.appliesIgnored && isTransient(change.live) && !found.includes(change.live);
  const changes = (await changesBetween(existing, manifests, rebaser, run.now)).filter((change) => !isIgnored(change));

  // The next version of a versioned resource has a name that has not been asked about yet.
  const unasked = changes.flatMap((change) =>
    change.op === 'create' && !wanted.has(kappKey(change.input)) ? change.input : [],
  );
  const occupants = new Map(
    [...byName, ...(await readAll(unasked, run, cluster))].map((live) => [kappKey(live), live]),
  );
  const isWritten = (live: KubeObject): boolean =>
    ['exists', 'noop'].every((name) => annotationOf(wanted.get(kappKey(live)) ?? live, name) === undefined);
  return {
    changes: await Promise.all(changes.map((change) => withFallback(change, occupants, rebaser))),
    config: input.config,
    occupants,
    problems: [
      ...prepared.problems,
      ...(await ownershipConflicts(found.filter(isWritten), run, cluster)),
      ...recordsAmong([...listed, ...found, ...(options.adoptsUnlabelled ? newRecordAmong(objects, run.app) : [])]),
      ...breachesOfFlags(objects, run),
      ...labelled.problems,
    ],
  };
}

/** kapp writes a new app's record before it looks, and so finds that under the name. */
function newRecordAmong(objects: readonly KubeObject[], app: App): KubeObject[] {
  const record = newRecordOf(app);
  return app.isNew && objects.some((object) => keyOfObject(object) === keyOfObject(record)) ? [record] : [];
}

async function readAll(
  objects: readonly KubeObject[],
  { discovery }: KappRun,
  cluster: Cluster,
): Promise<KubeObject[]> {
  const wanted = objects.map((object) => ({ ref: refOf(object), type: discovery.find(object) }));
  const lives = await readLive(wanted, cluster);
  return lives.filter((live) => live !== null);
}

/** With a `create-strategy`, a creation that finds the object there becomes an update. */
async function withFallback(
  change: KappChange,
  occupants: Observations['occupants'],
  rebaser: Rebaser,
): Promise<KappChange> {
  if (change.op !== 'create' || !annotationOf(change.input, 'create-strategy')?.startsWith('fallback-on-update')) {
    return change;
  }
  const occupant = occupants.get(kappKey(change.input));
  return occupant ? compared({ object: change.input, source: change.source }, occupant, rebaser) : change;
}

async function ownershipConflicts(
  adopted: readonly KubeObject[],
  { app, options }: KappRun,
  cluster: Cluster,
): Promise<Problem[]> {
  const foreign = options.overridesOwnership ? [] : adopted.filter((live) => otherOwnerOf(live, app) !== undefined);
  if (foreign.length === 0) return [];
  const names = await neighboursOf(app, cluster);
  return foreign.map((live) => ownedByAnother(live, app, names));
}

export async function observeDelete(run: KappRun, reader: AppReader): Promise<Observations> {
  const { options } = run;
  const { objects, problems } = await findLabelled([], run, reader);
  // What a controller made goes with its owner, unless it is marked, as a StatefulSet's claims can be.
  const isDeleted = (live: KubeObject): boolean =>
    options.appliesIgnored || !isTransient(live) || annotationOf(live, 'owned-for-deletion') !== undefined;
  const changes = objects
    .filter((live) => options.filter(live) && isDeleted(live))
    .map((live) => ({ op: 'delete' as const, live }));
  return { changes, config: DEFAULT_CONFIG, problems, occupants: new Map() };
}
