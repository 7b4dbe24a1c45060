// The fields that `ignoreDifferences` names.
import type { RunJq } from '../../../host/jq.js';
import { holds, managedFieldsOf, readOwners } from '../../../merge/ownership.js';
import { counterpart } from '../../../objects/counterpart.js';
import { differences } from '../../../objects/differences.js';
import { KplanError } from '../../../objects/errors.js';
import { parseJson, stringifyJson } from '../../../objects/json-text.js';
import {
  getIn,
  isList,
  lastPlaceFirst,
  listAt,
  removeIn,
  setIn,
  type Json,
  type Key,
  type Place,
} from '../../../objects/json.js';
import { groupOf, type KubeObject, type Ref } from '../../../objects/object.js';
import { parsePointer } from '../../../objects/path.js';
import { matchesName } from '../model/glob.js';
import type { Settings } from '../model/settings.js';
import type { ApplicationSpec, IgnoreRule } from '../model/specs.js';

const JQ_LIMIT_MS = 10_000;

export function rulesFor(ref: Ref, { ignoreDifferences }: ApplicationSpec, settings: Settings): IgnoreRule[] {
  const own = ignoreDifferences.filter(
    ({ group, kind, name, namespace }) =>
      matchesName(group, groupOf(ref.apiVersion)) &&
      matchesName(kind, ref.kind) &&
      [ref.name, ''].includes(name) &&
      [ref.namespace, ''].includes(namespace),
  );
  return [...settings.ignoreRulesFor(ref), ...own];
}

async function placesByJq(object: KubeObject, expression: string, runJq: RunJq): Promise<Place[]> {
  const error = new KplanError(
    'limit-exceeded',
    `the jqPathExpression ${expression} did not end in ${JQ_LIMIT_MS / 1000} s`,
  );
  const program = `try [path(${expression}\n)] catch []`;
  const { stdout, stderr, exitCode } = await runJq(program, stringifyJson(object), { ms: JQ_LIMIT_MS, error });
  if (exitCode === 0) return listAt(parseJson(stdout)).map((keys) => listAt(keys) as Key[]);
  throw new KplanError('build-failed', `the jqPathExpression ${expression} cannot be read: ${stderr.split('\n')[0]}`);
}

/** A pointer's list indexes are text. */
function placeAt(object: KubeObject, pointer: string): Place {
  const keys = parsePointer(pointer);
  return keys.map((key, depth) => (isList(getIn(object, keys.slice(0, depth))) ? Number(key) : key));
}

/** Those that the object has, by pointers and by jq. */
async function placesIn(object: KubeObject, rules: readonly IgnoreRule[], runJq: RunJq): Promise<Place[]> {
  const byJq = rules.flatMap(({ jqPathExpressions }) => jqPathExpressions.map((one) => placesByJq(object, one, runJq)));
  const byPointer = rules.flatMap(({ jsonPointers }) => jsonPointers.map((pointer) => placeAt(object, pointer)));
  const all = [...byPointer, ...(await Promise.all(byJq)).flat()];
  const present = all.filter((keys) => keys.length > 0 && getIn(object, keys) !== undefined);
  return [...new Map(present.map((keys) => [stringifyJson(keys), keys])).values()];
}

/** Where the live object differs from another, in a field of one of the ignored managers. */
function placesOfManagers(live: KubeObject, other: KubeObject, rules: readonly IgnoreRule[]): Place[] {
  const managers = rules.flatMap(({ managedFieldsManagers }) => managedFieldsManagers);
  const owners = readOwners(managedFieldsOf(live)).filter(({ manager }) => managers.includes(manager));
  if (owners.length === 0) return [];
  const isHeld = (keys: Place | undefined): keys is Place => !!keys && owners.some((owner) => holds(owner, live, keys));
  return differences(live, other)
    .map(({ beforeKeys }) => beforeKeys)
    .filter(isHeld);
}

/** The object, with each ignored field as the live one has it. */
export async function withIgnoredAsLive(
  object: KubeObject,
  live: KubeObject,
  rules: readonly IgnoreRule[],
  runJq: RunJq,
): Promise<KubeObject> {
  if (rules.length === 0) return object;
  const [own, ofLive] = await Promise.all([placesIn(object, rules, runJq), placesIn(live, rules, runJq)]);
  const bare = own.sort(lastPlaceFirst).reduce(removeIn<KubeObject>, object);
  const copying = (into: KubeObject, keys: Place): KubeObject =>
    keys[0] === 'status' ? into : withLiveField(into, live, keys);
  const filled = ofLive.sort(lastPlaceFirst).reverse().reduce(copying, bare);
  return placesOfManagers(live, filled, rules).reduce(copying, filled);
}

function withLiveField(object: KubeObject, live: KubeObject, keys: Place): KubeObject {
  const value: Json = getIn(live, keys) ?? null;
  const last = keys.at(-1) ?? '';
  const above = keys.slice(0, -1);
  const parent =
    counterpart(live, above, object) ?? (above.every((key) => typeof key === 'string') ? above : undefined);
  if (!parent) return object;
  if (typeof last === 'string') return setIn(object, [...parent, last], value);
  return setIn(object, parent, listAt(object, ...parent).toSpliced(last, 0, value));
}
