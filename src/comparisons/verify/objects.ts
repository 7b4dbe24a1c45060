// Whether each object is as the plan said. What controllers write is no difference.
import { holds, managedFieldsOf, readOwners } from '../../merge/ownership.js';
import { differences } from '../../objects/differences.js';
import { contentOf, isTerminating, type KubeObject } from '../../objects/object.js';
import { bareRef } from '../../plan/about.js';
import { isChanged } from '../../plan/summary.js';
import type { Change, DepartingField } from '../../plan/types.js';
import { withoutPlaces } from '../../rules/hiding.js';
import type { RuledPair, Rules } from '../../rules/rules.js';
import { leafKeysOf } from '../../secrets/ledger.js';
import type { Masker } from '../../secrets/mask.js';
import type { Finding } from '../findings.js';
import { placeholdersIn } from '../placeholders.js';
import { departingFields, type Compared, type PlanLimits } from './fields.js';
import { asPlanned } from './overlay.js';
import { deployersOf, hasLostFields, isControllerOf, laterWriters } from './writers.js';

interface ReadObject {
  readonly change: Change;
  readonly live: KubeObject | null;
}

interface ObjectSetting extends PlanLimits {
  readonly masker: Masker;
  readonly rules: Rules | undefined;
}

export async function objectFindings(all: readonly ReadObject[], setting: ObjectSetting): Promise<Finding[]> {
  const { masker, rules } = setting;
  const objects = all.filter(({ change }) => rules?.shows(change) ?? true);
  const compared = objects.flatMap((object) => comparedOf(object, masker) ?? []);
  const pairs = compared.map(({ pair }) => pair);
  const ruled = (await rules?.filter(pairs)) ?? pairs;
  const fieldsByChange = new Map(
    compared.map((one, index) => {
      const sides = ruled[index];
      return [one.change, sides ? departingFields(differences(sides.before, sides.after), one, setting) : []];
    }),
  );
  return objects.map(({ change, live }) => findingOn(change, live, fieldsByChange.get(change) ?? []));
}

/** Undefined where there are no two states to compare. */
function comparedOf(
  { change, live }: ReadObject,
  masker: Masker,
): (Compared & { readonly pair: RuledPair }) | undefined {
  if (!live || presenceMessage(change, live)) return undefined;
  const planned = plannedState(change) ?? withoutLaterWrites(change, live, masker);
  if (!planned) return undefined;
  const overlaid = asPlanned(planned, contentOf(live));
  const { after } = masker.sides({ before: overlaid, after: overlaid });
  const managedFields = { before: managedFieldsOf(live), after: managedFieldsOf(live) };
  const manager = deployersOf(change, live)[0] ?? '';
  return { change, live, overlaid, pair: { ref: change, manager, managedFields, before: planned, after } };
}

function findingOn(change: Change, live: KubeObject | null, fields: readonly DepartingField[]): Finding {
  const message = presenceMessage(change, live) ?? (live ? contentMessage(change, live, fields) : undefined);
  const { release } = change;
  return {
    ...(message && { departure: { object: bareRef(change), ...(release && { release }), message, fields } }),
    uncheckedFields: placeholdersIn(plannedState(change)),
  };
}

/** What the command does not get to, or takes back, stays as it was. */
function plannedState({ outcome, before, after }: Change): KubeObject | null {
  return outcome === 'applied' ? after : before;
}

function presenceMessage(change: Change, live: KubeObject | null): string | undefined {
  const isThere = live !== null && !isTerminating(live);
  if (!isChanged(change)) return change.uid && !live ? 'it is gone, and the plan left it unchanged' : undefined;
  const { action, outcome } = change;
  const isExpected = outcome === 'applied' ? action !== 'delete' : action !== 'create';
  if (isThere === isExpected) return undefined;
  if (isThere) {
    return action === 'delete' ? 'it is still there' : 'it is there, though the plan said that it would not be created';
  }
  if (live) return 'it is being deleted';
  return action === 'create' ? 'it has not been created' : 'it is gone';
}

function contentMessage(change: Change, live: KubeObject, fields: readonly DepartingField[]): string | undefined {
  if (!isChanged(change)) {
    const managers = [...new Set(fields.flatMap(({ manager }) => manager ?? []))];
    if (managers.length > 0) return `the plan left it unchanged, and ${managers.join(' and ')} has since written to it`;
    return hasLostFields(change, live) ? 'the plan left it unchanged, and a field has since been removed' : undefined;
  }
  const { uid, resourceVersion } = live.metadata;
  const isDue = change.outcome === 'applied' && (change.action === 'replace' || change.fields.length > 0);
  // That shows even where only masked values were to change.
  if (isDue && change.resourceVersion === resourceVersion) {
    return `it has not been ${change.action === 'replace' ? 'replaced' : 'updated'}`;
  }
  if (isDue && change.action === 'replace' && change.uid === uid) return 'it has not been replaced';
  return fields.length > 0 ? 'it is not as the plan said' : undefined;
}

/** The plan holds no state of an unchanged object. So all that a later writer owns is taken to be new. */
function withoutLaterWrites(change: Change, live: KubeObject, masker: Masker): KubeObject | undefined {
  const managers = laterWriters(change, live).filter((manager) => !isControllerOf(live, manager));
  if (managers.length === 0) return undefined;
  const owners = readOwners(managedFieldsOf(live)).filter(({ manager }) => managers.includes(manager));
  const content = contentOf(live);
  const places = leafKeysOf(content).filter((keys) => owners.some((owner) => holds(owner, live, keys)));
  return withoutPlaces(masker.sides({ before: content, after: content }).after, places) ?? undefined;
}
