// Sets up what helm will see through the window: the release, and the kinds that are created before the render.
import type { ObjectRead, RawRead } from '../../../cluster/cluster.js';
import { typesDefinedBy } from '../../../cluster/defined-types.js';
import { isOn, valueOf } from '../../../flags/flags.js';
import { CRD } from '../../../merge/definitions.js';
import type { Manifest } from '../../../objects/manifests.js';
import { groupKindOf, groupOf, type KubeObject } from '../../../objects/object.js';
import { storageType } from '../history.js';
import { helmVersion } from '../version.js';
import type { Answer } from '../window/answers.js';
import { readingsOf, type Readings } from '../window/readings.js';
import { listOf, objectRead, sceneOf, type Scene } from '../window/scene.js';
import { asksForHistory, trimmedRecord } from '../window/trimmed-record.js';
import { crdsFolder } from './crds-folder.js';
import type { DryRunSetting } from './dry-run.js';
import type { RenderRequest } from './request.js';

export interface Stage extends DryRunSetting {
  /** From `crds/`, where the command applies those. */
  readonly definitions: () => Promise<readonly Manifest[]>;
}

export function readingsFor({ session, stored }: RenderRequest): Readings {
  return readingsOf(session.cluster, async (read: RawRead) => {
    if (read.about !== 'objects') return undefined;
    const { reader } = await stored;
    const located = objectRead(reader.discovery.versions, read);
    return located && reader.alreadyRead(located.ref);
  });
}

export function stageFor(request: RenderRequest, readings: Readings): Stage {
  let finding: Promise<readonly Manifest[]> | undefined;
  const definitions: Stage['definitions'] = () => (finding ??= crdsFolder(request, readings));
  let staging: Promise<Scene> | undefined;
  const scene = (): Promise<Scene> => (staging ??= definitions().then((found) => sceneWith(found, request, readings)));
  // Helm asks for this first.
  readings.read({ about: 'version' }).catch(() => {});
  // With this flag the chart is whole only once Helm asks for the scene.
  if (!isOn(request.command.args, 'dependency-update')) scene().catch(() => {});
  return { readings, definitions, scene, history: (read) => historyAnswer(read, request) };
}

function historyAnswer(read: ObjectRead, request: RenderRequest): Promise<Answer> | undefined {
  const { cluster, host } = request.session;
  const release = { name: request.command.release ?? '', namespace: cluster.namespace };
  const storage = storageType(host.env);
  if (!asksForHistory(read, release, storage)) return undefined;
  return shownRecords(request).then((records) => listOf(storage, records));
}

/** One for an upgrade, and none for an install. */
export async function shownRecords({ command, session, stored }: RenderRequest): Promise<KubeObject[]> {
  const { baseline, history } = await stored;
  if (!baseline || !history.last) return [];
  const release = { name: command.release ?? '', namespace: session.cluster.namespace };
  const upgraded = { baseline, lastRevision: history.last.number, reusesDefaults: isOn(command.args, 'reuse-values') };
  return [trimmedRecord(release, storageType(session.host.env), upgraded)];
}

async function sceneWith(fromCrds: readonly Manifest[], request: RenderRequest, readings: Readings): Promise<Scene> {
  const { reader } = await request.stored;
  const { discovery } = reader;
  const altersExisting = (object: KubeObject): boolean => {
    const types = groupKindOf(object) === CRD ? typesDefinedBy(object) : [];
    const isNew = types.some((type) => !discovery.find(type));
    return isNew && types.some(({ apiVersion, kind }) => discovery.preferred(groupOf(apiVersion), kind));
  };
  const coming = reader
    .resolve([...(request.session.definitions ?? []), ...fromCrds])
    .filter(({ type }) => type)
    .map(({ object }) => object);
  const isLeftAlone = coming.some(altersExisting) && !(await appliesDefinitions(request));
  const written = isLeftAlone ? coming.filter((object) => !altersExisting(object)) : coming;
  return sceneOf(discovery.versions, written, readings);
}

/** A server-side apply gives an existing definition its new versions. A POST lets it be. */
async function appliesDefinitions({ command, embedding, session }: RenderRequest): Promise<boolean> {
  if (embedding) return embedding.serverSide !== false || embedding.replacesCrds === true;
  return valueOf(command.args, 'server-side') !== 'false' && (await helmVersion(session.host)).major > 3;
}
