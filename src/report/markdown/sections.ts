import type { Group } from '../../objects/grouping.js';
import { counted } from '../../objects/text.js';
import { hasChanges, stateOfTarget, type TargetState } from '../../plan/summary.js';
import { EFFECTS, type Action, type Effect, type Target } from '../../plan/types.js';
import { codeTag } from '../escape-html.js';
import { modeSuffix } from '../modes.js';
import { commandHookLists, hookNews, hookTitle } from '../outline/hooks.js';
import {
  byKindAndAction,
  copiesTitle,
  memberLists,
  onlyRelabelled,
  relabelledTitle,
  remarkOn,
  unverifiedElsewhere,
  usualTitle,
  type NameList,
} from '../outline/lists.js';
import {
  clusterNames,
  type Section,
  type ShownChange,
  type ShownHook,
  type ShownRelease,
} from '../outline/sections.js';
import type { Shared } from '../outline/shared.js';
import { driftRows } from '../rows/change-rows.js';
import { rowText } from '../rows/row.js';
import { visible } from '../visible.js';
import { AT_NEXT_SYNC, caveatTexts, effectText, hookText, presentIn, refText, someOf } from '../wording.js';
import type { CommentPart, PartForm, Priority } from './fit.js';
import { code, details, diffBlock, fenced } from './markup.js';

const MARKS: Readonly<Record<Action, string>> = {
  create: '🟢',
  update: '🟡',
  replace: '🟣',
  delete: '🔴',
  orphan: '🔵',
  unchanged: '⚪',
};
const STATE_WORDS: Partial<Record<TargetState, string>> = {
  incomplete: 'Incomplete.',
  fails: 'Will fail.',
  unchanged: 'Nothing to deploy.',
};
const MOST_CLUSTERS_IN_HEADING = 3;

/** A line that opens onto its body, or the line alone where room is short. */
function collapsible(
  summary: string,
  body: string,
  [ofLine, ofBody]: readonly [Priority, Priority],
  open = false,
): PartForm[] {
  const line = { text: `<p>${summary}</p>`, priority: ofLine };
  return body ? [line, { text: details(summary, body, open), priority: ofBody }] : [line];
}

function listBlock(lists: readonly NameList[]): string {
  return lists.map(({ label, names }) => `- ${code(label)}: ${names.map(code).join(', ')}`).join('\n');
}

export function sectionParts(section: Section, isFleet: boolean): CommentPart[] {
  const { targets, releases, shared, shownChanges, copies, hooks } = section;
  const [target] = targets;
  const all = [
    isFleet ? stateForms(target) : [],
    clusterForms(targets),
    ...releases.map(releaseForms),
    ...shared.map((one) => sharedForms(one, section)),
    ...shownChanges.map(changeForms),
    ...copies.map(copiesForms),
    usualForms(section),
    ...unverifiedElsewhere(section).map(({ reason, lists }) =>
      collapsible(`Unverified: ${codeTag(reason)}`, listBlock(lists), ['objects', 'remarks']),
    ),
    driftForms(target),
    ...hooks.map(hookForms),
    hookOrderForms(target),
    ...commandHookLists(target).map(({ title, lines }) =>
      collapsible(title, fenced('', lines), ['objects', 'remarks']),
    ),
  ];
  const heading = { text: headingOf(section) };
  return all.filter((forms) => forms.length > 0).map((forms) => ({ forms, heading }));
}

function headingOf({ targets }: Section): string {
  const [target] = targets;
  const names = clusterNames(targets).map(code);
  const clusters = someOf(names, MOST_CLUSTERS_IN_HEADING);
  const where = names.length > 1 ? `${names.length} clusters: ${clusters}` : `Cluster ${clusters}`;
  const when = target.waitsForSync ? `, ${AT_NEXT_SYNC}` : '';
  const profile = target.profile ? `, profile ${code(visible(target.profile))}` : '';
  const whose =
    names.length > 1 && hasChanges([target]) ? `\n\nLines that do not change are those of ${names[0]}.` : '';
  return `#### ${target.cluster === null ? 'Changes' : where}${profile}${when}${modeSuffix(target.mode)}${whose}`;
}

function stateForms(target: Target): PartForm[] {
  const words = STATE_WORDS[stateOfTarget(target)];
  return words ? [{ text: `**${words}**`, priority: 'releases' }] : [];
}

/** Every name, where the heading has room for only some. */
function clusterForms(targets: readonly Target[]): PartForm[] {
  if (targets.length <= MOST_CLUSTERS_IN_HEADING + 1) return [];
  const names = clusterNames(targets).map(code).join(', ');
  return [{ text: details(`All ${targets.length} clusters`, names), priority: 'remarks' }];
}

function releaseForms({ release, title, rows, asIn }: ShownRelease): PartForm[] {
  const values = rows.length > 0 ? diffBlock(rows) : '';
  const body = asIn ? `The values change as in ${code(asIn)} below.` : values;
  return collapsible(codeTag(title), body, ['releases', 'shared diffs'], release.before !== null);
}

function sharedForms({ title, rows, family, members }: Shared, section: Section): PartForm[] {
  const relabelled = family === 'versions' ? onlyRelabelled(section) : [];
  const body = presentIn([
    diffBlock(rows),
    relabelled.length > 0 && `${relabelledTitle(relabelled)}:`,
    listBlock(memberLists(family === 'versions' ? relabelled : members)),
  ]);
  const summary = `${MARKS.update} ${family ? title : codeTag(title)}`;
  return [
    ...collapsible(summary, diffBlock(rows), ['objects', 'shared diffs']),
    { text: details(summary, body.join('\n\n')), priority: 'diffs' },
  ];
}

function copiesForms(copies: Group<ShownChange>): PartForm[] {
  const { action } = copies[0].change;
  const summary = `${MARKS[action]} <b>${action}</b> ${codeTag(copiesTitle(copies))}`;
  const names = listBlock(memberLists(copies.map(({ change }) => change)));
  return collapsible(summary, names, action === 'delete' ? ['grave objects', 'grave diffs'] : ['objects', 'diffs']);
}

function usualForms({ usual }: Section): PartForm[] {
  if (!usual) return [];
  const summary = usualTitle(usual, codeTag(usual.title));
  return collapsible(summary, listBlock(byKindAndAction(usual.changes)), ['objects', 'bulk']);
}

function driftForms({ drift }: Target): PartForm[] {
  if (drift.length === 0) return [];
  const lines = drift.flatMap((one) => [refText(one), ...driftRows(one).map(rowText)]);
  const summary = `Drift that stays, in ${counted(drift.length, 'object')}`;
  return collapsible(summary, fenced('', lines), ['objects', 'remarks']);
}

function hookOrderForms({ hooks }: Target): PartForm[] {
  if (hooks.length === 0) return [];
  const list = hooks.map((hook, index) => `${index + 1}. ${code(hookText(hook))}`).join('\n');
  return collapsible(`${counted(hooks.length, 'hook')} will run`, list, ['objects', 'remarks']);
}

function hookForms(hook: ShownHook): PartForm[] {
  const { change } = hook;
  const title = codeTag(`${hookTitle(hook)} ${refText(change)}`);
  const summary = `${MARKS[change.action]} <b>${hookNews(hook)}</b> ${title}`;
  return collapsible(summary, diffOf(hook).join('\n\n'), ['objects', change.before ? 'grave diffs' : 'diffs']);
}

function diffOf(shown: ShownChange): string[] {
  const remark = remarkOn(shown);
  const rows = shown.like?.rows ?? shown.rows;
  return presentIn([remark && code(remark), rows.length > 0 && diffBlock(rows)]);
}

/** An effect that this version does not know is the plan's word, and not kplan's. */
function effectTag(effect: Effect): string {
  return EFFECTS.includes(effect) ? `<b>${effectText(effect)}</b>` : codeTag(effectText(effect));
}

function changeForms(shown: ShownChange): PartForm[] {
  const { change } = shown;
  const { action, effects, outcome, unverified, kind } = change;
  const tags = [
    ...effects.map(effectTag),
    ...caveatTexts(change),
    ...presentIn([change.unit && `by ${codeTag(visible(change.unit))}`]),
  ];
  const title = `${MARKS[action]} <b>${action}</b> ${codeTag(refText(change))}`;
  const summary = tags.length > 0 ? `${title} · ${tags.join(', ')}` : title;
  const body = [unverified && `Unverified: ${code(visible(unverified))}`, ...diffOf(shown)];
  const isGrave = effects.length > 0 || outcome === 'rejected' || action === 'delete' || action === 'replace';
  const isBulk = action === 'delete' || (!isGrave && (action === 'create' || kind === 'CustomResourceDefinition'));
  const ofLine = isGrave ? 'grave objects' : 'objects';
  const ofDiff = isGrave ? 'grave diffs' : 'diffs';
  return collapsible(summary, presentIn(body).join('\n\n'), [ofLine, isBulk ? 'bulk' : ofDiff]);
}
