// Each thing that a section of the outline tells of, in the form that the page draws.
import { equal } from '../../objects/json.js';
import { stringifyJson } from '../../objects/json-text.js';
import { keyOf, type Ref } from '../../objects/object.js';
import { isChanged, releaseChanges } from '../../plan/summary.js';
import type { Action, Change, Drift, Release, Target } from '../../plan/types.js';
import { changeSignature, releaseSignature } from '../outline/alike.js';
import { hookDiffs, hookTitle } from '../outline/hooks.js';
import type { Section, ShownChange, ShownHook, ShownRelease } from '../outline/sections.js';
import type { Shared } from '../outline/shared.js';
import { changeRows, driftRows, valuesRows } from '../rows/change-rows.js';
import type { Detail } from '../rows/row.js';
import { visible } from '../visible.js';
import { caveatsOf, effectOfChangeText, nameText, outcomeText, presentIn, refText, releaseText } from '../wording.js';
import { anchorOf, anchorOfShared } from './anchors.js';
import type { Content, PageItem, Variant } from './page/data.js';

export interface Occurrence {
  readonly item: Omit<PageItem, 'variants'>;
  readonly targets: Section['targets'];
  /** Equal for occurrences of one item that read the same. */
  readonly signature: () => string;
  /** Absent where the section only refers to another. */
  readonly drawn?: Drawn;
}

export interface Drawn {
  readonly variant: Variant;
  /** The content that another target has in its place. Undefined where that is the same. */
  readonly contentIn?: (target: Target) => Content | undefined;
}

/** Finds a target's change to an object. */
export type ChangeFinder = (target: Target, ref: Ref) => Change | undefined;

interface Drawing {
  readonly detail: Detail;
  readonly changeIn: ChangeFinder;
  readonly sharedIds: ReadonlyMap<Shared, string>;
}

function itemOf(ref: Ref, role: PageItem['role'] = 'object'): Occurrence['item'] {
  return {
    id: anchorOf(ref),
    role,
    kind: visible(ref.kind),
    namespace: visible(ref.namespace ?? ''),
    name: nameText(ref),
  };
}

export function occurrencesIn(section: Section, detail: Detail, changeIn: ChangeFinder): Occurrence[] {
  const { targets, releases, shared, shownChanges, copies, routine, hooks, usual } = section;
  const [{ changes, drift }] = targets;
  const drawing = { detail, changeIn, sharedIds: new Map(shared.map((one) => [one, anchorOfShared(one)])) };
  const unverified = changes
    .filter((change) => !isChanged(change) && change.outcome !== 'rejected' && change.unverified !== undefined)
    .map((change) => ({ change, rows: [], shared: [] }));
  const ofChange = (shown: ShownChange, isRoutine: boolean): Omit<Occurrence, 'targets'> => ({
    item: itemOf(shown.change),
    signature: () => changeSignature(shown.change),
    drawn: drawnChange(shown, isRoutine, drawing),
  });
  return [
    ...releases.map((shown) => ofRelease(shown, detail)),
    ...[...drawing.sharedIds].map(([one, id]) => ofShared(one, id)),
    ...shownChanges.map((shown) => ofChange(shown, false)),
    ...(usual?.changes ?? []).map((change) => ({ item: itemOf(change), signature: () => changeSignature(change) })),
    ...drift.map(ofDrift),
    ...hooks.map((hook) => ofHook(hook, drawing)),
    ...[...copies.flat(), ...routine, ...unverified].map((shown) => ofChange(shown, true)),
  ].map((occurrence) => ({ ...occurrence, targets }));
}

function actionOnRelease(release: Release): Action {
  if (!releaseChanges(release)) return 'unchanged';
  if (!release.before) return 'create';
  return release.after ? 'update' : 'delete';
}

function ofRelease({ release, rows }: ShownRelease, detail: Detail): Omit<Occurrence, 'targets'> {
  const variant: Variant = {
    action: actionOnRelease(release),
    badges: release.action === 'conflict' ? [['grave', 'conflict']] : [],
    remarks: [releaseText(release)],
    rows,
  };
  const contentIn = ({ releases }: Target): Content | undefined => {
    const own = releases.find(({ name, namespace }) => name === release.name && namespace === release.namespace);
    return own && { remarks: [releaseText(own)], rows: valuesRows(own, detail) };
  };
  return {
    item: itemOf({ ...release, apiVersion: '', kind: 'Helm release' }, 'release'),
    signature: () => stringifyJson(releaseSignature(release)),
    drawn: { variant, contentIn },
  };
}

function ofShared({ title, rows, members }: Shared, id: string): Omit<Occurrence, 'targets'> {
  const links = members.map((member) => ({ id: anchorOf(member), text: refText(member) }));
  return {
    item: { id, role: 'shared', kind: '', namespace: '', name: title },
    signature: () => '',
    drawn: { variant: { action: 'update', badges: [], remarks: [], rows, members: links } },
  };
}

function badgesOf(change: Change): Variant['badges'] {
  const { effects, fields, outcome } = change;
  const caused = (cause: string): boolean => fields.some((field) => field.cause === cause);
  const unless = outcome === 'applied' ? '' : ` (${outcomeText(outcome)})`;
  return [
    ...effects.map(
      (effect) => [effect === 'loses-data' ? 'grave' : 'effect', effectOfChangeText(effect, change) + unless] as const,
    ),
    ...caveatsOf(change).map(({ text, isGrave }) => [isGrave ? 'grave' : 'plain', text] as const),
    ...presentIn([change.unit]).map((unit) => ['plain', `by ${visible(unit)}`] as const),
    ...(caused('drift-reverted') ? [['cause', 'reverts drift'] as const] : []),
    ...(caused('server') ? [['cause', 'set by the server'] as const] : []),
  ];
}

function sharing({ rows, shared }: ShownChange, { sharedIds }: Drawing): Pick<Variant, 'badges' | 'shared'> {
  const names = [...new Set(shared.map(({ name }) => name))].join('; ');
  return {
    badges: rows.length === 0 && names ? [['plain', `only ${names}`]] : [],
    shared: shared.flatMap((one) => sharedIds.get(one) ?? []),
  };
}

function drawnChange(shown: ShownChange, isRoutine: boolean, drawing: Drawing): Drawn {
  const { change, rows, like, folding } = shown;
  const { action, outcome, unverified, source } = change;
  const remarks = presentIn([
    unverified && `Unverified: ${unverified}`,
    like && `${like.rows.length > 0 ? 'Much' : 'Just'} like ${refText(like.model)}`,
    source && `From ${source}`,
  ]).map(visible);
  const { badges, shared } = sharing(shown, drawing);
  const isCounted = isChanged(change);
  return {
    variant: { action, outcome, badges: [...badgesOf(change), ...badges], remarks, rows, shared, isCounted, isRoutine },
    contentIn(target) {
      const own = drawing.changeIn(target, change);
      const isSame = !own || (equal(own.before, change.before) && equal(own.after, change.after));
      return isSame ? undefined : { remarks, rows: changeRows(own, drawing.detail, folding) };
    },
  };
}

function ofHook(hook: ShownHook, drawing: Drawing): Omit<Occurrence, 'targets'> {
  const { change, rows, folding } = hook;
  const remarks = [change.before ? "Against the last revision's hook" : 'The last revision has no such hook'];
  const { badges, shared } = sharing(hook, drawing);
  const isRoutine = rows.length === 0;
  const contentIn = ({ hooks }: Target): Content | undefined => {
    const own = hookDiffs(hooks).find((other) => keyOf(other.change) === keyOf(change));
    return own && { remarks, rows: changeRows(own.change, drawing.detail, folding) };
  };
  const variant: Variant = {
    action: change.action,
    badges: [['plain', hookTitle(hook)], ...badges],
    remarks,
    rows,
    shared,
    isRoutine,
  };
  return {
    item: itemOf(change),
    signature: () => `${hookTitle(hook)} ${changeSignature(change)}`,
    drawn: { variant, contentIn },
  };
}

function ofDrift(drift: Drift): Omit<Occurrence, 'targets'> {
  const remarks = ['Edits in the cluster that this command leaves in place'];
  const variant: Variant = { action: 'drift', badges: [['cause', 'drift stays']], remarks, rows: driftRows(drift) };
  return { item: itemOf(drift), signature: () => stringifyJson(drift), drawn: { variant } };
}
