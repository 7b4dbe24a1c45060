// helm-diff's `structured` format. It compares lists by position, and maps leaf by leaf in the order of their keys.
import {
  equal,
  isList,
  isObject,
  keysOfBoth,
  listAt,
  objectAt,
  own,
  type Json,
  type JsonObject,
  type Place,
} from '../../objects/json.js';
import { goJson, parseJson, stringifyJson } from '../../objects/json-text.js';
import { compareText } from '../../objects/text.js';
import { replaceUnseen } from '../../report/visible.js';
import type { ReportItem } from './items.js';
import { keyText } from './shown-object.js';

export function structuredFormat(items: readonly ReportItem[]): string {
  return replaceUnseen(`${stringifyJson(items.map(recordOf), 2)}\n`);
}

function recordOf({ identity, type, before, after, suppressed }: ReportItem): JsonObject {
  if (type === 'OWNERSHIP') {
    return { name: keyText(identity), changeType: type, resourceStatus: { oldExists: false, newExists: false } };
  }
  const { apiVersion, kind, namespace, name } = identity;
  const changes = before && after && !suppressed ? changesBetween(before.object, after.object, []) : [];
  return {
    apiVersion,
    kind,
    namespace,
    name,
    // Suppressing lines does nothing to this format.
    changeType: type === 'MODIFY_SUPPRESSED' ? 'MODIFY' : type,
    resourceStatus: { oldExists: before !== undefined, newExists: after !== undefined },
    changes: changes.length > 0 ? changes : undefined,
    changesSuppressed: suppressed || undefined,
  };
}

function changesBetween(before: Json | undefined, after: Json | undefined, keys: Place): JsonObject[] {
  if (equal(before, after)) return [];
  if (isObject(after)) {
    const names = keysOfBoth(objectAt(before), after).sort(compareText);
    return names.flatMap((name) => changesBetween(own(before, name), own(after, name), [...keys, name]));
  }
  if (!isList(after)) return [changeAt(keys, before, after)];
  const old = listAt(before);
  return [...(old.length > after.length ? old : after).keys()].flatMap((index) => {
    const isPaired = index < old.length && index < after.length;
    const place = [...keys, index];
    return isPaired ? changesBetween(old[index], after[index], place) : [changeAt(place, old[index], after[index])];
  });
}

function changeAt(keys: Place, before: Json | undefined, after: Json | undefined): JsonObject {
  const parents = keys.slice(0, -1).map((key) => (/^\d+$/.test(String(key)) ? `[${key}]` : `.${key}`));
  const ofExisting = after === undefined ? 'remove' : 'replace';
  return {
    path: parents.join('').replace(/^\./, '') || undefined,
    field: String(keys.at(-1)),
    change: before === undefined ? 'add' : ofExisting,
    oldValue: withSortedKeys(before),
    newValue: withSortedKeys(after),
  };
}

/** As Go writes a map. */
function withSortedKeys(value: Json | undefined): Json | undefined {
  return value === undefined ? undefined : parseJson(goJson(value));
}
