import { equal } from '../objects/json.js';
import { describeRef, groupOf, type Ref } from '../objects/object.js';
import { counted, firstAndCount } from '../objects/text.js';
import { hookChanges } from '../plan/summary.js';
import type { Change, Effect, Hook, Outcome, Problem, Release, ReleaseState, Target } from '../plan/types.js';
import { visible, visibleLines } from './visible.js';

// The words that all formats share. Each result is safe to show.

const EFFECT_WORDS: Readonly<Record<Effect, string>> = {
  'loses-data': 'loses data',
  'widens-rbac': 'widens RBAC',
  'exposes-service': 'exposes a service',
  'scales-down': 'scales down',
  'restarts-pods': 'restarts pods',
};

/** A plan from a later version may name effects that this one does not know. */
export function effectText(effect: Effect): string {
  return Object.hasOwn(EFFECT_WORDS, effect) ? EFFECT_WORDS[effect] : visible(effect);
}

/** `3 objects`, or `spec.backup of 1 object`. Empty where they were not counted. */
export function lostDataText({ lostData }: Change): string {
  if (!lostData) return '';
  const objects = counted(lostData.objects, 'object');
  return lostData.fields?.length ? `${someOf(lostData.fields.map(visible), 5)} of ${objects}` : objects;
}

/** An effect of one change: `loses data: 3 objects`. */
export function effectOfChangeText(effect: Effect, change: Change): string {
  const lost = effect === 'loses-data' ? lostDataText(change) : '';
  return lost ? `${effectText(effect)}: ${lost}` : effectText(effect);
}

export function nameText({ name }: Ref): string {
  return name ? visible(name) : '(generated name)';
}

/** `Deployment shop/web`. Kinds of custom resources can clash, so those name their group too. */
export function refText(ref: Ref): string {
  const group = groupOf(ref.apiVersion);
  const isCustom = group.includes('.') && !group.endsWith('.k8s.io');
  return visible(`${describeRef({ ...ref, name: nameText(ref) })}${isCustom ? ` (${group})` : ''}`);
}

interface Caveat {
  readonly text: string;
  readonly isGrave: boolean;
}

/** What qualifies a change, apart from its effects. */
export function caveatsOf({ action, outcome, evidence, unverified, deletedByHand }: Change): Caveat[] {
  const ofOutcome = outcome === 'applied' ? [] : [{ text: outcomeText(outcome), isGrave: outcome === 'rejected' }];
  const others = presentIn([
    action === 'replace' && 'deleted, then created',
    action === 'orphan' && 'stays in the cluster',
    deletedByHand === true && 'drift reverted: it was deleted by hand',
    unverified !== undefined && 'unverified',
    evidence === 'emulated' && 'emulated',
  ]);
  return [...ofOutcome, ...others.map((text) => ({ text, isGrave: false }))];
}

export function caveatTexts(change: Change): string[] {
  return caveatsOf(change).map(({ text }) => text);
}

export function outcomeText(outcome: Outcome): string {
  return outcome === 'waiting' ? 'waits for a sync' : outcome.replace('-', ' ');
}

/** The parts of a text that apply. */
export function presentIn(parts: readonly (string | false | null | undefined)[]): string[] {
  return parts.flatMap((part) => part || []);
}

export const AT_NEXT_SYNC = 'at the next sync';
export const WAITING_NOTE = 'Waiting for a sync: the merge itself does none of this.';

export function targetText(target: Partial<Pick<Target, 'cluster' | 'profile' | 'waitsForSync'>>): string {
  const { cluster, profile, waitsForSync } = target;
  return visible(presentIn([cluster, profile, waitsForSync && AT_NEXT_SYNC]).join(', '));
}

const RELEASE_WORDS: Partial<Record<Release['action'], string>> = {
  none: 'left alone',
  conflict: 'conflict, another profile owns it',
};

function movement({ before, after }: Release, part: (state: ReleaseState) => string | undefined): string {
  return [...new Set([before && part(before), after && part(after)])].filter(Boolean).join(' → ');
}

/** `web 1.0.0 → 1.1.0` */
export function chartText(release: Release): string {
  const { before, after } = release;
  const isRenamed = before && after && before.chart !== after.chart;
  if (isRenamed) return visible(movement(release, ({ chart, version }) => `${chart} ${version}`));
  return visible(`${movement(release, ({ chart }) => chart)} ${movement(release, ({ version }) => version)}`.trim());
}

/** `Release shop/web: upgrade, web 1.0.0 → 1.1.0, app v1 → v2, revision 3 → 4` */
export function releaseText(release: Release, withRevision = true): string {
  const { name, namespace, action, before, after, applyMethod } = release;
  const app = movement(release, (state) => state.appVersion);
  const revision = movement(release, (state) => (state.revision ? String(state.revision) : undefined));
  const acts = action !== 'none' && action !== 'conflict';
  const parts = [
    RELEASE_WORDS[action] ?? action,
    chartText(release),
    app && `app ${app}`,
    acts && withRevision && revision && `revision ${revision}`,
    acts && before && after && equal(before.values, after.values) && 'same values',
    acts && applyMethod === 'server-side' && 'server-side apply',
  ];
  return visible(`Release ${namespace}/${name}: ${parts.filter(Boolean).join(', ')}`);
}

export function hookText(hook: Hook): string {
  const details = [hook.weight !== 0 && `weight ${hook.weight}`, ...hook.deletePolicies].filter(Boolean);
  const settings = details.length > 0 ? visible(` (${details.join(', ')})`) : '';
  return `${visible(hook.event)}: ${refText(hook)}${settings}${hookChanges(hook) ? `, ${hook.change}` : ''}`;
}

/** `Error [field-conflict] Deployment shop/web at spec.replicas` */
export function problemHeading({ severity, code, object, path }: Problem): string {
  const subject = [object && refText(object), path && `at ${visible(path)}`].filter(Boolean);
  return [severity === 'error' ? 'Error' : 'Warning', `[${visible(code)}]`, ...subject].join(' ');
}

/** The message and the hint, line by line. */
export function problemBody({ message, hint, manager }: Problem): string[] {
  const owner = manager && !message.includes(manager) ? [`The field belongs to ${visible(manager)}.`] : [];
  return [...visibleLines(message), ...owner, ...(hint ? visibleLines(`Hint: ${hint}`) : [])];
}

/** "a, b, c and 4 more". A single further name is given, as it takes no more room than its count. */
export function someOf(names: readonly string[], most: number): string {
  return names.length <= most + 1 ? names.join(', ') : firstAndCount(names, most);
}

/** `6 NetworkPolicies` */
export function countedKind(count: number, kind: string): string {
  return `${count} ${count === 1 ? visible(kind) : pluralOf(kind)}`;
}

export function pluralOf(kind: string): string {
  if (kind === 'Endpoints') return kind;
  if (/[^aeiou]y$/.test(kind)) return visible(`${kind.slice(0, -1)}ies`);
  return visible(/(s|x|ch|sh)$/.test(kind) ? `${kind}es` : `${kind}s`);
}
