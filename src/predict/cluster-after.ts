// The view, for a later deploy of the same plan: a cluster whose reads show what the earlier deploys will have done.
import type { Cluster, ListQuery, ObjectName, ObjectRead, RawAnswer, ResourceType } from '../cluster/cluster.js';
import { typesDefinedBy } from '../cluster/defined-types.js';
import type { Step } from '../intent/step.js';
import { CRD } from '../merge/definitions.js';
import { firstOfEach, groupBy } from '../objects/grouping.js';
import { listAt, objectAt } from '../objects/json.js';
import { parseJson, stringifyJson } from '../objects/json-text.js';
import { groupKindOf, hasGeneratedName, keyOf, keyOfObject, type KubeObject } from '../objects/object.js';
import { matchesSelector, parseSelector } from '../objects/selector.js';
import { compareText } from '../objects/text.js';
import type { Prediction } from './prediction.js';
import { overlaid } from './view.js';
import { writtenBy, type Written } from './written.js';

/** Steps, and the means to find out what comes of them. That is asked for only if a read concerns one of their objects. */
export interface EarlierSteps {
  readonly steps: readonly Step[];
  applied(): Promise<readonly Prediction[]>;
}

/** Dry runs still meet the cluster as it is, so the planner must be told of the earlier steps too. */
export function clusterAfter(earlier: EarlierSteps, cluster: Cluster): Cluster {
  const steps = earlier.steps.filter(({ ref, isBookkeeping }) => !isBookkeeping && !hasGeneratedName(ref));
  const keys = new Set(steps.map(({ ref }) => keyOf(ref)));
  let predicting: Promise<Map<string, Written>> | undefined;
  const written = (): Promise<Map<string, Written>> => (predicting ??= earlier.applied().then(writtenByKey));

  const writtenAt = async (
    type: ResourceType,
    { namespace = cluster.namespace, name }: ObjectName,
  ): Promise<Written | undefined> => {
    const key = keyOf({ ...type, namespace: type.namespaced ? namespace : undefined, name });
    return keys.has(key) ? (await written()).get(key) : undefined;
  };
  const writtenIn = async (type: ResourceType, query: ListQuery): Promise<Written[]> => {
    const concerned = steps.filter((step) =>
      [step.live, step.submitted].some((object) => isListed(object, type, query)),
    );
    const all = await Promise.all(
      firstOfEach(concerned, ({ ref }) => keyOf(ref)).map(({ ref }) => writtenAt(type, ref)),
    );
    return all.filter((one) => one !== undefined);
  };
  const typeRead = async ({ apiVersion, resource }: ObjectRead): Promise<ResourceType | undefined> => {
    const definitions = steps.flatMap(({ submitted }) =>
      submitted && groupKindOf(submitted) === CRD ? [submitted] : [],
    );
    const types = [...(await cluster.discover()).types, ...definitions.flatMap(typesDefinedBy)];
    return types.find((type) => type.apiVersion === apiVersion && type.resource === resource);
  };

  return {
    ...cluster,
    async get(type, name) {
      const one = await writtenAt(type, name);
      return one ? asType(one.object, type) : cluster.get(type, name);
    },
    async getMany(wanted) {
      const [stored, overlay] = await Promise.all([
        cluster.getMany(wanted),
        Promise.all(wanted.map((one) => writtenAt(one.type, one))),
      ]);
      return wanted.map(({ type }, index) => {
        const one = overlay[index];
        return one ? asType(one.object, type) : (stored[index] ?? null);
      });
    },
    async list(type, query = {}) {
      const [stored, changes] = await Promise.all([cluster.list(type, query), writtenIn(type, query)]);
      return changes.length === 0 ? stored : listed(stored, changes, type, query);
    },
    async readRaw(read) {
      const answer = await cluster.readRaw(read);
      const type = read.about === 'objects' && [200, 404].includes(answer.code) ? await typeRead(read) : undefined;
      if (read.about !== 'objects' || !type) return answer;
      const { namespace, name } = read;
      if (name !== undefined) return objectAnswer(answer, await writtenAt(type, { namespace, name }), type);
      const query = { namespace, labelSelector: read.query.labelSelector };
      return listAnswer(answer, await writtenIn(type, query), type, query);
    },
  };
}

function writtenByKey(applied: readonly Prediction[]): Map<string, Written> {
  const all = groupBy(applied, ({ step }) => keyOf(step.ref)).flatMap((group) => writtenBy(group) ?? []);
  return new Map(all.map((written) => [keyOf(written.ref), written]));
}

function asType(object: KubeObject | null, { apiVersion }: ResourceType): KubeObject | null {
  return object && { ...object, apiVersion };
}

function isListed(
  object: KubeObject | null,
  type: ResourceType,
  { namespace, labelSelector = '' }: ListQuery,
): boolean {
  if (!object || groupKindOf(object) !== groupKindOf(type)) return false;
  const isInScope = !namespace || !type.namespaced || object.metadata.namespace === namespace;
  return isInScope && matchesSelector(parseSelector(labelSelector), object.metadata.labels);
}

/** In the server's order. */
function listed(
  stored: readonly KubeObject[],
  changes: readonly Written[],
  type: ResourceType,
  query: ListQuery,
): KubeObject[] {
  return overlaid(stored, changes)
    .filter((object) => isListed(object, type, query))
    .map((object) => ({ ...object, apiVersion: type.apiVersion }))
    .sort((a, b) => compareText(keyOfObject(a), keyOfObject(b)));
}

function isUncertain({ unknown, by }: Written): boolean {
  return unknown.length > 0 || by.unverified !== undefined;
}

function objectAnswer(answer: RawAnswer, written: Written | undefined, type: ResourceType): RawAnswer {
  if (!written) return answer;
  const absence = { kind: 'Status', apiVersion: 'v1', status: 'Failure', reason: 'NotFound', code: 404 };
  const text = stringifyJson(asType(written.object, type) ?? absence);
  return { code: written.object ? 200 : 404, text, isUncertain: isUncertain(written) };
}

/** A kind that is not served yet has no list, and counts as empty. */
function listAnswer(answer: RawAnswer, changes: readonly Written[], type: ResourceType, query: ListQuery): RawAnswer {
  if (changes.length === 0) return answer;
  const { apiVersion, kind } = type;
  const stored = answer.code === 200 ? listAt(parseJson(answer.text), 'items') : [];
  const typed = stored.map((item) => ({ ...objectAt(item), apiVersion, kind }) as KubeObject);
  const list = { apiVersion, kind: `${kind}List`, metadata: {}, items: listed(typed, changes, type, query) };
  return { code: 200, text: stringifyJson(list), isUncertain: changes.some(isUncertain) };
}
