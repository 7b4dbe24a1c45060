// What an ApplicationSet's generators give.
import { buildFailure } from '../../../gitops/failure.js';
import type { Tree } from '../../../gitops/tree.js';
import { overlay } from '../../../merge/merge-patch.js';
import { stringifyJson } from '../../../objects/json-text.js';
import {
  entriesOf,
  equal,
  isEmpty,
  isObject,
  listAt,
  objectAt,
  omit,
  own,
  removeIn,
  setIn,
  stringAt,
  type Json,
  type JsonObject,
} from '../../../objects/json.js';
import { limitExceeded, LIMITS } from '../../../objects/limits.js';
import { matchesSelector, requirementsOf } from '../../../objects/selector.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { textIn, type Registration } from '../model/registrations.js';
import { gitParameters } from './git-generator.js';
import { flattened, normalName, type Parameters, type Templater } from './templating.js';

export interface Surroundings {
  readonly templater: Templater;
  readonly clusters: readonly Registration[];
  readonly hasNewGlobbing: boolean;
  treeOf(repoURL: string, revision: string): Promise<Tree>;
}

const LOCAL_TYPES = ['list', 'clusters', 'git', 'matrix', 'merge'];

export function typeOf(generator: Json): string {
  return Object.keys(omit(objectAt(generator), ['selector']))[0] ?? '';
}

/** A generator and all that are nested in it. */
export function withNested(generator: Json): Json[] {
  return [generator, ...listAt(generator, typeOf(generator), 'generators').flatMap(withNested)];
}

/** The type of the first among them that asks an outside service. */
export function outsideTypeIn(generator: Json): string | undefined {
  return withNested(generator)
    .map(typeOf)
    .find((type) => type !== '' && !LOCAL_TYPES.includes(type));
}

export async function parametersOf(generator: Json, around: Surroundings): Promise<Parameters[]> {
  const type = typeOf(generator);
  const all = await unfiltered(type, objectAt(generator, type), around);
  checkCount(all.length);
  const selector = requirementsOf(own(generator, 'selector'));
  return all.filter((parameters) => matchesSelector(selector, flattened(parameters)));
}

function checkCount(count: number): void {
  if (count > LIMITS.generatedApplications) {
    throw limitExceeded('a generator', `${LIMITS.generatedApplications} Applications`);
  }
}

async function unfiltered(type: string, body: JsonObject, around: Surroundings): Promise<Parameters[]> {
  const { templater, hasNewGlobbing } = around;
  const { isGo } = templater;
  const withValues = (all: readonly Parameters[]): Promise<Parameters[]> =>
    Promise.all(all.map((parameters) => withTemplatedValues(parameters, objectAt(body, 'values'), templater)));
  switch (type) {
    case 'list':
      return listParameters(body, isGo);
    case 'clusters': {
      const clusters = await withValues(clusterParameters(body, around));
      return body.flatList === true ? [{ clusters }] : clusters;
    }
    case 'git': {
      const tree = await around.treeOf(stringAt(body, 'repoURL') ?? '', stringAt(body, 'revision') ?? '');
      return withValues(gitParameters(body, tree, { isGo, hasNewGlobbing }));
    }
    case 'matrix':
      return matrixParameters(listAt(body, 'generators'), around);
    case 'merge':
      return mergeParameters(body, around);
    default:
      throw buildFailure('one of its generators is empty');
  }
}

async function withTemplatedValues(
  parameters: Parameters,
  values: JsonObject,
  templater: Templater,
): Promise<Parameters> {
  if (isEmpty(values)) return parameters;
  const added = { values: await templater.value(values, parameters) };
  return { ...parameters, ...(templater.isGo ? added : flattened(added)) };
}

function listParameters(body: JsonObject, isGo: boolean): Parameters[] {
  const elements = listAt(body, 'elements').map((element) => {
    if (isGo) return objectAt(element);
    const values = [...entriesOf(omit(objectAt(element), ['values'])), ...entriesOf(own(element, 'values'))];
    const [odd] = values.find(([, value]) => typeof value !== 'string') ?? [];
    if (odd !== undefined) {
      throw buildFailure(`${odd} in a list's element is no string`, 'Put it in quotes, or set goTemplate.');
    }
    return flattened(objectAt(element));
  });
  const more = listAt(parseYaml(stringAt(body, 'elementsYaml') ?? '', 'elementsYaml'));
  return [...elements, ...more.filter(isObject)];
}

function clusterParameters(body: JsonObject, { clusters, templater }: Surroundings): Parameters[] {
  const selector = requirementsOf(body.selector);
  const selected = clusters.filter(({ secret }) =>
    secret ? matchesSelector(selector, secret.metadata.labels) : selector.length === 0,
  );
  return selected.map(({ name, server, secret }) => {
    const { labels, annotations } = secret?.metadata ?? {};
    const metadata = { ...(labels && { labels }), ...(annotations && { annotations }) };
    const parameters = {
      name,
      nameNormalized: normalName(name),
      server,
      project: textIn(secret, 'project'),
      ...(secret && { metadata }),
    };
    return templater.isGo ? parameters : flattened(parameters);
  });
}

async function matrixParameters(generators: readonly Json[], around: Surroundings): Promise<Parameters[]> {
  const [first, second] = generators;
  if (!first || !second || generators.length > 2) throw buildFailure('a matrix takes exactly two generators');
  const { templater } = around;
  let count = 0;
  const rows = (await parametersOf(first, around)).map(async (outer) => {
    const inners = await parametersOf(await templatedGenerator(second, outer, templater), around);
    count += inners.length;
    checkCount(count);
    return inners.map((inner) => combined(outer, inner, templater.isGo));
  });
  return (await Promise.all(rows)).flat();
}

/** Its `values` may need its own parameters, which it does not have yet. */
async function templatedGenerator(generator: Json, parameters: Parameters, templater: Templater): Promise<Json> {
  const type = typeOf(generator);
  const values = entriesOf(objectAt(generator, type, 'values')).map(
    async ([key, text]) => [key, await templater.textIfPossible(String(text), parameters)] as const,
  );
  const nested = listAt(generator, type, 'generators').map((one) => templatedGenerator(one, parameters, templater));
  const bare = ['values', 'generators'].reduce((rest, field) => removeIn(rest, [type, field]), generator);
  const [rest, ownValues, generators] = await Promise.all([
    templater.value(bare, parameters),
    Promise.all(values),
    Promise.all(nested),
  ]);
  return setIn(rest, [type], { ...objectAt(rest, type), values: Object.fromEntries(ownValues), generators });
}

function combined(outer: Parameters, inner: Parameters, isGo: boolean): Parameters {
  const clash = isGo ? undefined : Object.keys(inner).find((key) => key in outer && !equal(outer[key], inner[key]));
  if (clash === undefined) return overlay(inner, outer);
  throw buildFailure(
    `both generators of a matrix give ${clash}`,
    'Rename one. For Git generators, set pathParamPrefix.',
  );
}

async function mergeParameters(body: JsonObject, around: Surroundings): Promise<Parameters[]> {
  const generators = listAt(body, 'generators');
  const mergeKeys = listAt(body, 'mergeKeys').map(String);
  if (generators.length < 2 || mergeKeys.length === 0) {
    throw buildFailure('a merge takes mergeKeys, and two generators or more');
  }
  const byKey = async (generator: Json): Promise<Map<string, Parameters>> => {
    const all = await parametersOf(generator, around);
    const keyed = new Map(
      all.map((parameters) => [stringifyJson(mergeKeys.map((key) => own(parameters, key) ?? null)), parameters]),
    );
    if (keyed.size < all.length) {
      throw buildFailure(`a generator of a merge gives the same ${mergeKeys.join(', ')} twice`);
    }
    return keyed;
  };
  const [base, ...overrides] = await Promise.all(generators.map(byKey));
  return [...(base ?? [])].map(([key, parameters]) =>
    overrides.reduce((merged, other) => overlay(merged, other.get(key) ?? {}), parameters),
  );
}
