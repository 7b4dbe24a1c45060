// Who has written to an object, and when, by its managedFields.
import { managedFieldsOf } from '../merge/ownership.js';
import { groupBy } from '../objects/grouping.js';
import { entriesOf, own, stringAt, type Json } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import type { Writer } from '../plan/types.js';

/** A status is no part of what a plan compares, so its writers are left out. */
export function writersOf(object: KubeObject): Writer[] {
  const entries = managedFieldsOf(object).filter((entry) => own(entry, 'subresource') !== 'status');
  return groupBy(entries, (entry) => own(entry, 'manager')).map((ofOne) => {
    const times = ofOne.flatMap((entry) => stringAt(entry, 'time') ?? []);
    const time = times.sort().at(-1);
    return {
      manager: stringAt(ofOne[0], 'manager') ?? '',
      ...(time && { time }),
      fields: ofOne.reduce<number>((sum, entry) => sum + leavesIn(own(entry, 'fieldsV1')), 0),
    };
  });
}

function leavesIn(fields: Json | undefined): number {
  return entriesOf(fields).reduce((sum, [, below]) => sum + (leavesIn(below) || 1), 0);
}
