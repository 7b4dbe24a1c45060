// Who has written to a live object, and whether that was after the plan was made. Pure.
import { writersOf } from '../../compare/writers.js';
import { holds, managedFieldsOf, readOwners, type Owner } from '../../merge/ownership.js';
import { counterpartValue } from '../../objects/counterpart.js';
import { equal, getIn, type Place } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { isController } from '../../plan/by-hand.js';
import type { Change } from '../../plan/types.js';
import { leafKeysOf } from '../../secrets/ledger.js';

/** Controllers are known by their names, or by writing the object's status. */
export function isControllerOf(live: KubeObject, manager: string): boolean {
  const owners = readOwners(managedFieldsOf(live));
  return isController(manager) || owners.some((owner) => owner.manager === manager && owner.subresource === 'status');
}

/** The managers that have changed an object since the plan left it unchanged. */
export function laterWriters({ writers, resourceVersion }: Change, live: KubeObject): string[] {
  if (!writers || resourceVersion === live.metadata.resourceVersion) return [];
  return writersOf(live).flatMap(({ manager, time, fields }) => {
    const then = writers.find((writer) => writer.manager === manager);
    const isAsBefore = then !== undefined && (then.writesAgain || (then.time === time && then.fields >= fields));
    return isAsBefore ? [] : [manager];
  });
}

/** A removal leaves no trace but that the field's owner has one less, which no other writer has taken. */
export function hasLostFields(change: Change, live: KubeObject): boolean {
  const { writers = [] } = change;
  if (writers.some(({ writesAgain }) => writesAgain) || laterWriters(change, live).length > 0) return false;
  const now = new Map(writersOf(live).map(({ manager, fields }) => [manager, fields]));
  return writers.some(({ manager, fields }) => fields > (now.get(manager) ?? 0) && !isControllerOf(live, manager));
}

export function ownersAt(live: KubeObject, keys: Place | undefined): Owner[] {
  return keys ? readOwners(managedFieldsOf(live)).filter((owner) => holds(owner, live, keys)) : [];
}

/** Whoever owns a field that is as the command sent it. */
export function deployersOf({ submitted }: Change, live: KubeObject): string[] {
  const sent = leafKeysOf(live).filter((keys) => equal(getIn(live, keys), counterpartValue(live, keys, submitted)));
  const owners = readOwners(managedFieldsOf(live)).filter((owner) => sent.some((keys) => holds(owner, live, keys)));
  return owners.map(({ manager }) => manager);
}
