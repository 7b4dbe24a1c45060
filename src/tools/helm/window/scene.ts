// The cluster as the real command's render will see it: as it is, with what the command creates first.
import type { ObjectRead, RawAnswer, ResourceType, ServedVersion } from '../../../cluster/cluster.js';
import { typesDefinedBy } from '../../../cluster/defined-types.js';
import { CRD } from '../../../merge/definitions.js';
import { listAt, objectAt, stringAt, type Json } from '../../../objects/json.js';
import { parseJson } from '../../../objects/json-text.js';
import { groupKindOf, type KubeObject } from '../../../objects/object.js';
import type { Located } from '../observe.js';
import { found, NOT_FOUND, type Answer } from './answers.js';
import { withTypes } from './kinds.js';
import type { Readings } from './readings.js';

export interface Scene {
  readonly versions: readonly ServedVersion[];
  objects(read: ObjectRead): Promise<Answer>;
}

/** `coming` are objects that will have been created by the time of the render. */
export function sceneOf(served: readonly ServedVersion[], coming: readonly KubeObject[], readings: Readings): Scene {
  const definitions = coming.filter((object) => groupKindOf(object) === CRD);
  const versions = withTypes(served, definitions.flatMap(typesDefinedBy));
  return {
    versions,
    async objects(read) {
      const type = typeRead(versions, read);
      if (!type) return NOT_FOUND;
      const added = coming.filter((object) => isAskedFor(object, type, read));
      const isNewKind = !typeRead(served, read);
      // Only an earlier deploy of the plan can have objects of a kind that is not served yet.
      const answer = await readings.read({ about: 'objects', ...read });
      return withAdded(isNewKind && answer.code === 404 ? noneOf(type, read) : answer, added, read);
    },
  };
}

function typeRead(versions: readonly ServedVersion[], read: ObjectRead): ResourceType | undefined {
  const version = versions.find(({ apiVersion }) => apiVersion === read.apiVersion);
  return version?.types?.find(({ resource }) => resource === read.resource);
}

/** Undefined for a list, or a kind that is not served. */
export function objectRead(versions: readonly ServedVersion[], read: ObjectRead): Located | undefined {
  const { namespace, name } = read;
  const type = typeRead(versions, read);
  if (!type || name === undefined) return undefined;
  return { type, ref: { apiVersion: type.apiVersion, kind: type.kind, namespace, name } };
}

export function listOf({ apiVersion, kind }: ResourceType, items: readonly KubeObject[]): Answer {
  return found({ apiVersion, kind: `${kind}List`, metadata: {}, items });
}

function noneOf(type: ResourceType, { name }: ObjectRead): Answer {
  return name === undefined ? listOf(type, []) : NOT_FOUND;
}

/** Only a plugin can give selectors, and it runs before anything is created. */
function isAskedFor({ apiVersion, kind, metadata }: KubeObject, type: ResourceType, read: ObjectRead): boolean {
  const { name = metadata.name, namespace = metadata.namespace } = read;
  const isOfType = apiVersion === type.apiVersion && kind === type.kind;
  return isOfType && name === metadata.name && namespace === metadata.namespace && Object.keys(read.query).length === 0;
}

function withAdded(answer: RawAnswer, added: readonly KubeObject[], read: ObjectRead): Answer {
  const [first] = added;
  if (!first) return answer;
  if (read.name !== undefined) return answer.code === 404 ? found(first) : answer;
  if (answer.code !== 200) return answer;
  const list = objectAt(parseJson(answer.text));
  const items = listAt(list, 'items');
  const nameOf = (item: Json): string =>
    `${stringAt(item, 'metadata', 'namespace')}/${stringAt(item, 'metadata', 'name')}`;
  const present = new Set(items.map(nameOf));
  return found({ ...list, items: [...items, ...added.filter((object) => !present.has(nameOf(object)))] });
}
