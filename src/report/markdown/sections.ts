import { counted } from '../../objects/text.js';
import { hasChanges, willFail } from '../../plan/summary.js';
import type { Action } from '../../plan/types.js';
import { codeTag, escapeHtml } from '../escape-html.js';
import { hookTitle } from '../outline/hooks.js';
import { byKind, repeatsText, routineLists, unverifiedLists, type NameList } from '../outline/lists.js';
import { clusterNames, type Section, type ShownChange, type ShownHook } from '../outline/outline.js';
import { driftRows } from '../rows/change-rows.js';
import { rowText } from '../rows/row.js';
import { visible } from '../visible.js';
import { caveatTexts, effectText, hookText, refText, releaseText, someOf } from '../wording.js';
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
  const { targets, releases, repeated, shownChanges: entries, routine, usual } = section;
  const [target] = targets;
  const names = clusterNames(targets);
  const explained = new Set(entries.map(({ change }) => change));
  const state = !target.complete
    ? 'Incomplete.'
    : willFail(target)
      ? 'Will fail.'
      : hasChanges([target])
        ? ''
        : 'Nothing to deploy.';
  const optional = (present: unknown, forms: () => PartForm[]): PartForm[][] => (present ? [forms()] : []);
  const all: PartForm[][] = [
    ...optional(isFleet && state, () => [{ text: `**${state}**`, priority: 'releases' }]),
    ...optional(names.length > MOST_CLUSTERS_IN_HEADING + 1, () => [
      { text: details(`All ${names.length} clusters`, names.map(code).join(', ')), priority: 'remarks' },
    ]),
    ...releases.map(({ release, rows }) =>
      collapsible(
        codeTag(releaseText(release, targets.length === 1)),
        rows.length > 0 ? diffBlock(rows) : '',
        ['releases', 'shared diffs'],
        release.before !== null,
      ),
    ),
    ...repeated.map(({ number, objects, rows }) =>
      collapsible(`Repeated change [${number}], in ${objects} objects`, diffBlock(rows), ['objects', 'shared diffs']),
    ),
    ...entries.map(changeForms),
    ...optional(routine.length, () =>
      collapsible(
        `${MARKS.update} <b>update</b> ${counted(routine.length, 'object')} with repeated changes only`,
        listBlock(routineLists(routine)),
        ['objects', 'diffs'],
      ),
    ),
    ...optional(usual, () =>
      collapsible(
        `${counted(usual?.changes.length ?? 0, 'object changes', 'objects change')} as in ${codeTag(usual?.title ?? '')} below`,
        listBlock(byKind(usual?.changes ?? [], ({ action }) => `, ${action}`)),
        ['objects', 'bulk'],
      ),
    ),
    ...unverifiedLists(target.changes.filter((change) => !explained.has(change))).map(({ reason, lists }) =>
      collapsible(`Unverified: ${codeTag(reason)}`, listBlock(lists), ['objects', 'remarks']),
    ),
    ...optional(target.drift.length, () =>
      collapsible(
        `Drift that stays, in ${counted(target.drift.length, 'object')}`,
        fenced(
          '',
          target.drift.flatMap((one) => [refText(one), ...driftRows(one).map(rowText)]),
        ),
        ['objects', 'remarks'],
      ),
    ),
    ...section.hooks.map(hookForms),
    ...optional(target.hooks.length, () =>
      collapsible(
        `${counted(target.hooks.length, 'hook')} will run`,
        target.hooks.map((hook, index) => `${index + 1}. ${code(hookText(hook))}`).join('\n'),
        ['objects', 'remarks'],
      ),
    ),
  ];
  const clusters = someOf(names.map(code), MOST_CLUSTERS_IN_HEADING);
  const where = names.length > 1 ? `${names.length} clusters: ${clusters}` : `Cluster ${clusters}`;
  const title = `${target.cluster === null ? 'Changes' : where}${target.profile ? `, profile ${code(visible(target.profile))}` : ''}`;
  const standIn =
    names.length > 1 && hasChanges([target])
      ? `\n\nLines that do not change are those of ${code(names[0] ?? '')}.`
      : '';
  const heading = { text: `#### ${title}${standIn}` };
  return all.map((forms) => ({ forms, heading }));
}

function hookForms(hook: ShownHook): PartForm[] {
  const { change } = hook;
  const summary = `${MARKS[change.action]} <b>${change.before ? 'changed' : 'new'}</b> ${codeTag(`${hookTitle(hook)} ${refText(change)}`)}`;
  return collapsible(summary, diffOf(hook).join('\n\n'), ['objects', change.before ? 'grave diffs' : 'diffs']);
}

function diffOf({ rows, repeats }: ShownChange): string[] {
  const reference = `${rows.length > 0 ? 'Also' : 'Only'} repeated ${code(repeatsText(repeats))}.`;
  return [...(repeats.length > 0 ? [reference] : []), ...(rows.length > 0 ? [diffBlock(rows)] : [])];
}

function changeForms(entry: ShownChange): PartForm[] {
  const { change } = entry;
  const { action, effects, outcome, unverified, kind } = change;
  const tags = [...effects.map((effect) => `<b>${escapeHtml(effectText(effect))}</b>`), ...caveatTexts(change)];
  const summary = `${MARKS[action]} <b>${action}</b> ${codeTag(refText(change))}${tags.length > 0 ? ` · ${tags.join(', ')}` : ''}`;
  const body = [unverified && `Unverified: ${code(visible(unverified))}`, ...diffOf(entry)];
  const isGrave = effects.length > 0 || outcome === 'rejected' || action === 'delete' || action === 'replace';
  const isBulk = action === 'delete' || (!isGrave && (action === 'create' || kind === 'CustomResourceDefinition'));
  return collapsible(summary, body.filter(Boolean).join('\n\n'), [
    isGrave ? 'grave objects' : 'objects',
    isBulk ? 'bulk' : isGrave ? 'grave diffs' : 'diffs',
  ]);
}
