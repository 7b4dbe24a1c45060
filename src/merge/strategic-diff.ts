// Follows Kubernetes 1.34 on purpose where that is surprising: items that share a merge key (a TCP and a UDP port with
// one number) are paired in sorted order, so the patch goes wrong exactly as Helm's and kubectl's do.
import {
  entriesOf,
  equal,
  isEmpty,
  isList,
  isObject,
  own,
  put,
  type Draft,
  type Json,
  type JsonObject,
} from '../objects/json.js';
import { compareText } from '../objects/text.js';
import type { ThreeWay } from './merge-patch.js';
import { fieldOf, type Schema } from './schema.js';
import { combinePatches } from './strategic-apply.js';
import {
  DELETE_VALUES,
  DIRECTIVE,
  identityOf,
  PatchError,
  RETAIN_KEYS,
  SET_ORDER,
  sortedLike,
  strategyOf,
} from './strategy.js';

interface Walk {
  /** Each of the two diffs records only one kind of difference. */
  readonly keep: 'changes' | 'removals';
  readonly schema: Schema | undefined;
  readonly retainKeys: boolean;
  readonly onDoubt: (reason: string) => void;
}

/** Go sorts longer lists by another algorithm, whose order for items with the same key is not modelled. */
const LONGEST_PREDICTABLE = 12;

/** The strategic merge patch that a client-side apply sends. Throws PatchError where the real tools fail. */
export function threeWayStrategicPatch(
  { previous, submitted, live }: ThreeWay,
  schema: Schema | undefined,
  onDoubt: Walk['onDoubt'] = () => {},
): JsonObject {
  const changes = diffMaps(live, submitted, { keep: 'changes', schema, retainKeys: false, onDoubt });
  const removals = diffMaps(previous, submitted, { keep: 'removals', schema, retainKeys: false, onDoubt });
  return combinePatches(removals, changes, schema);
}

function diffMaps(from: JsonObject, to: JsonObject, walk: Walk): JsonObject {
  const patch: Draft = {};
  for (const [key, value] of entriesOf(to)) {
    for (const [name, part] of diffField(key, own(from, key), value, walk)) put(patch, name, part);
  }
  const dropped = entriesOf(from).filter(([key]) => own(to, key) === undefined);
  if (walk.keep === 'removals') for (const [key] of dropped) put(patch, key, null);

  if (!walk.retainKeys) return patch;
  const retained = entriesOf(to).flatMap(([key, value]) => (value === null ? [] : [key]));
  const isChanged = !isEmpty(patch) || dropped.some(([, value]) => value !== null);
  if (retained.length > 0 && isChanged) patch[RETAIN_KEYS] = retained.sort();
  return patch;
}

function diffField(key: string, was: Json | undefined, is: Json, walk: Walk): [string, Json][] {
  const whole: [string, Json][] = walk.keep === 'changes' ? [[key, is]] : [];
  const bothMaps = isObject(was) && isObject(is);
  const bothLists = isList(was) && isList(is);
  if (!bothMaps && !bothLists) return was === is ? [] : whole;

  const field = declaredField(walk.schema, key, () => !equal(was, is));
  const { merge, replace, retainKeys, mergeKey } = strategyOf(field);
  if (bothMaps) {
    if (replace) return whole;
    const inner = diffMaps(was, is, { ...walk, schema: field, retainKeys });
    return isEmpty(inner) ? [] : [[key, inner]];
  }
  if (!bothLists || !merge || was.length === 0) return equal(was, is) ? [] : whole;
  const diff = isObject(was[0])
    ? diffMapLists(was, is, mergeKey ?? '', { ...walk, schema: field?.items, retainKeys })
    : diffScalarLists(was, is, walk);
  return listPatch(key, diff);
}

/** The tools fail on a field that the kind lacks, but only once it differs. */
function declaredField(schema: Schema | undefined, key: string, differs: () => boolean): Schema | undefined {
  const field = fieldOf(schema, key);
  if (!field && schema?.properties && differs()) throw new PatchError(`unknown field "${key}"`);
  return field;
}

function listPatch(key: string, { items, deleted, order }: ListDiff): [string, Json][] {
  const parts: [string, readonly Json[]][] = [
    [key, items],
    [DELETE_VALUES + key, deleted],
    [SET_ORDER + key, order],
  ];
  return parts.filter(([, list]) => list.length > 0);
}

interface ListDiff {
  readonly items: readonly Json[];
  readonly deleted: readonly Json[];
  readonly order: readonly Json[];
}

function diffScalarLists(was: readonly Json[], is: readonly Json[], { keep }: Walk): ListDiff {
  if (keep === 'changes') {
    return { items: is.filter((item) => !was.includes(item)), deleted: [], order: equal(was, is) ? [] : is };
  }
  const deleted = was.filter((item) => !is.includes(item));
  return { items: [], deleted, order: deleted.length > 0 ? is : [] };
}

function diffMapLists(was: readonly Json[], is: readonly Json[], mergeKey: string, walk: Walk): ListDiff {
  if (![...was, ...is].every(isObject)) throw new PatchError('a list mixes maps with other values');
  const identity = (item: Json): string => identityOf(item, mergeKey);
  const keyOnly = (item: Json): JsonObject => ({ [mergeKey]: own(item, mergeKey) });
  const changed: Json[] = [];
  const deletions: Json[] = [];
  for (const { old, next } of pairedByKey(was, is, identity)) {
    if (old && next) {
      const inner = diffMaps(old, next, walk);
      if (!isEmpty(inner)) changed.push({ ...inner, ...keyOnly(next) });
    } else if (next && walk.keep === 'changes') {
      changed.push(next);
    } else if (old && walk.keep === 'removals') {
      deletions.push({ ...keyOnly(old), [DIRECTIVE]: 'delete' });
    }
  }
  const items = [...sortedLike(changed, is, mergeKey), ...deletions];
  const isRearranged = !equal(was.map(identity), is.map(identity));
  const isAmbiguous = (list: readonly Json[]): boolean =>
    list.length > LONGEST_PREDICTABLE && new Set(list.map(identity)).size < list.length;
  if ([was, is].some(isAmbiguous) && (isRearranged || items.length > 0)) {
    walk.onDoubt(`a long list has several items with one ${mergeKey}, which the tool may pair otherwise`);
  }
  const reordered = walk.keep === 'changes' && isRearranged;
  return { items, deleted: [], order: items.length > 0 || reordered ? is.map(keyOnly) : [] };
}

/** Walks both lists in the order of their keys. An item that only one list has comes alone. */
function* pairedByKey(
  was: readonly Json[],
  is: readonly Json[],
  identity: (item: Json) => string,
): Generator<{ readonly old?: JsonObject; readonly next?: JsonObject }> {
  // Kubernetes sorts with <=, which turns items with the same key around.
  const sorted = (list: readonly Json[]): JsonObject[] =>
    list
      .filter(isObject)
      .reverse()
      .sort((a, b) => compareText(identity(a), identity(b)));
  const olds = sorted(was);
  let at = 0;
  for (const next of sorted(is)) {
    let old = olds[at];
    while (old && identity(old) < identity(next)) {
      yield { old };
      old = olds[++at];
    }
    const isPartner = old !== undefined && identity(old) === identity(next);
    yield isPartner ? { old, next } : { next };
    if (isPartner) at++;
  }
  for (const old of olds.slice(at)) yield { old };
}
