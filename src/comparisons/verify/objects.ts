// Whether each object is as the plan said. What controllers write is no difference.
import { writersOf } from '../../compare/writers.js';
import { holds, managedFieldsOf, readOwners, type Owner } from '../../merge/ownership.js';
import { counterpartValue, isZero, satisfies } from '../../objects/counterpart.js';
import { differences, type Difference } from '../../objects/differences.js';
import { equal, getIn, type Place } from '../../objects/json.js';
import { contentOf, isTerminating, type KubeObject } from '../../objects/object.js';
import { formatPath, isWithin, toPointer, valueAt } from '../../objects/path.js';
import { isController, RESTART_ANNOTATION } from '../../plan/by-hand.js';
import { isChanged } from '../../plan/summary.js';
import type { Change, DepartingField, Mode } from '../../plan/types.js';
import { withoutPlaces } from '../../rules/hiding.js';
import type { RuledPair, Rules } from '../../rules/rules.js';
import { leafKeysOf } from '../../secrets/ledger.js';
import type { Masker } from '../../secrets/mask.js';
import { placeholdersIn } from '../placeholders.js';
import { asPlanned, type Finding } from './overlay.js';

interface ReadObject {
  readonly change: Change;
  readonly live: KubeObject | null;
}

interface ObjectSetting {
  readonly masker: Masker;
  readonly rules: Rules | undefined;
  readonly mode: Mode;
  /** A rule that is not at hand may have taken fields out of the plan. */
  readonly mayHide: boolean;
}

/** An object that is there, with the state that the plan has for it. */
interface Compared {
  readonly change: Change;
  readonly live: KubeObject;
  /** The live content, with the plan's placeholders and not yet masked. */
  readonly overlaid: KubeObject;
  readonly pair: RuledPair;
}

export async function objectFindings(all: readonly ReadObject[], setting: ObjectSetting): Promise<Finding[]> {
  const { masker, rules } = setting;
  const objects = all.filter(({ change }) => rules?.shows(change) ?? true);
  const compared = objects.flatMap(({ change, live }): Compared[] => {
    if (!live || presenceVerdict(change, live)) return [];
    const planned = plannedState(change) ?? withoutLaterWrites(change, live, masker);
    if (!planned) return [];
    const overlaid = asPlanned(planned, contentOf(live));
    const { after } = masker.sides({ before: overlaid, after: overlaid });
    const managedFields = { before: managedFieldsOf(live), after: managedFieldsOf(live) };
    return [
      {
        change,
        live,
        overlaid,
        pair: { ref: change, manager: deployersOf(change, live)[0] ?? '', managedFields, before: planned, after },
      },
    ];
  });
  const ruled = (await rules?.filter(compared.map(({ pair }) => pair))) ?? compared.map(({ pair }) => pair);
  const fieldsByChange = new Map(
    compared.map((one, index) => {
      const sides = ruled[index];
      return [one.change, sides ? fieldsOf(differences(sides.before, sides.after), one, setting) : []];
    }),
  );
  return objects.map(({ change, live }) => findingOn(change, live, fieldsByChange.get(change) ?? []));
}

function findingOn(change: Change, live: KubeObject | null, fields: readonly DepartingField[]): Finding {
  const message = presenceVerdict(change, live) ?? (live ? contentVerdict(change, live, fields) : undefined);
  const { apiVersion, kind, namespace, name, release } = change;
  const object = { apiVersion, kind, ...(namespace && { namespace }), name };
  return {
    ...(message && { departure: { object, ...(release && { release }), message, fields } }),
    uncheckedFields: placeholdersIn(plannedState(change)),
  };
}

/** What the command does not get to, or takes back, stays as it was. */
function plannedState({ outcome, before, after }: Change): KubeObject | null {
  return outcome === 'applied' ? after : before;
}

function presenceVerdict(change: Change, live: KubeObject | null): string | undefined {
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

function contentVerdict(change: Change, live: KubeObject, fields: readonly DepartingField[]): string | undefined {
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

/** Controllers are known by their names, or by writing the object's status. */
function isControllerOf(live: KubeObject, manager: string): boolean {
  const owners = readOwners(managedFieldsOf(live));
  return isController(manager) || owners.some((owner) => owner.manager === manager && owner.subresource === 'status');
}

/** The managers that have changed an object since the plan left it unchanged. */
function laterWriters({ writers, resourceVersion }: Change, live: KubeObject): string[] {
  if (!writers || resourceVersion === live.metadata.resourceVersion) return [];
  return writersOf(live).flatMap(({ manager, time, fields }) => {
    const then = writers.find((writer) => writer.manager === manager);
    const isAsBefore = then !== undefined && (then.writesAgain || (then.time === time && then.fields >= fields));
    return isAsBefore ? [] : [manager];
  });
}

/** A removal leaves no trace but that the field's owner has one less, which no other writer has taken. */
function hasLostFields(change: Change, live: KubeObject): boolean {
  const now = writersOf(live);
  const hasShrunk = change.writers?.some(
    ({ manager, fields }) =>
      !isControllerOf(live, manager) && fields > (now.find((writer) => writer.manager === manager)?.fields ?? 0),
  );
  return (
    hasShrunk === true &&
    laterWriters(change, live).length === 0 &&
    !change.writers?.some(({ writesAgain }) => writesAgain)
  );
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

function ownersAt(live: KubeObject, keys: Place | undefined): Owner[] {
  return keys ? readOwners(managedFieldsOf(live)).filter((owner) => holds(owner, live, keys)) : [];
}

/** Whoever owns a field that is as the command sent it. */
function deployersOf({ submitted }: Change, live: KubeObject): string[] {
  const sent = leafKeysOf(live).filter((keys) => equal(getIn(live, keys), counterpartValue(live, keys, submitted)));
  const owners = readOwners(managedFieldsOf(live)).filter((owner) => sent.some((keys) => holds(owner, live, keys)));
  return owners.map(({ manager }) => manager);
}

const KEPT_BY_OTHERS = ['/metadata/finalizers', '/metadata/ownerReferences'];

function fieldsOf(found: readonly Difference[], one: Compared, setting: ObjectSetting): DepartingField[] {
  const { change, live, overlaid } = one;
  return found.flatMap((difference): DepartingField[] => {
    const { before: expected, after: value, beforeKeys, afterKeys } = difference;
    const pointer = toPointer(beforeKeys ?? afterKeys ?? []);
    const path = formatPath(difference.path);
    const managers = ownersAt(live, afterKeys).map(({ manager }) => manager);
    const isExcused =
      change.unknown.some((unknown) => isWithin(pointer, unknown)) ||
      // It is only masked now, and was not then.
      (expected !== undefined && !difference.reordered && equal(expected, valueAt(overlaid, difference.path))) ||
      (managers.length > 0 && managers.every((manager) => isControllerOf(live, manager))) ||
      path.includes(RESTART_ANNOTATION) ||
      (expected === undefined && KEPT_BY_OTHERS.some((kept) => isWithin(pointer, kept)));
    if (isExcused || isBeyondThePlan(difference, managers, one, setting)) return [];
    return [{ path, expected, found: value, manager: managers.at(-1) }];
  });
}

/** An estimate lacks what the server adds, and a plan lacks what its rules hide. */
function isBeyondThePlan(
  { path, before: expected, after: value, beforeKeys }: Difference,
  managers: readonly string[],
  { change, live }: Compared,
  { mode, mayHide }: ObjectSetting,
): boolean {
  if (!isChanged(change)) return false;
  const isExact = change.evidence === 'server' && mode !== 'full';
  if (expected !== undefined) {
    const isAsked = !isZero(beforeKeys && counterpartValue(change.after, beforeKeys, change.submitted));
    const isGuess = !isAsked && managers.every((manager) => deployersOf(change, live).includes(manager));
    return !isExact && (satisfies(value, expected) || isGuess);
  }
  const wasToGo = change.fields.some((field) => field.path === formatPath(path) && field.cause !== 'server');
  if (wasToGo && change.outcome === 'applied') return false;
  if (mayHide || mode === 'source' || mode === 'full') return true;
  return !isExact && managers.every((manager) => deployersOf(change, live).includes(manager));
}
