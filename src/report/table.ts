import { equal } from '../objects/json.js';
import { groupOf, keyOf } from '../objects/object.js';
import { counted } from '../objects/text.js';
import { CONFLICT_CODES } from '../plan/codes.js';
import { isError } from '../plan/problems.js';
import { isChanged, releaseChanges } from '../plan/summary.js';
import type { Action, Change, Plan, Problem, Release, Target } from '../plan/types.js';
import { joinLines, problemLines } from './notices.js';
import { isNotable } from './outline/alike.js';
import { hookDiffs, hookNews, hookTitle } from './outline/hooks.js';
import { verdictOf } from './verdict.js';
import { clipped, visible } from './visible.js';
import { byClusterName } from './where.js';
import { caveatTexts, effectOfChangeText, nameText } from './wording.js';

type Cells = readonly string[];

/** A row for each object: in the columns and words of `sveltosctl show dryrun` when the targets are profiles. */
export function renderTable(plan: Plan): string {
  const targets = plan.targets.toSorted(byClusterName);
  const table = targets.some(({ profile }) => profile) ? sveltosTable(targets) : plainTable(targets);
  const blocks = [table, problemLines(plan), [verdictOf(plan).line]].filter((block) => block.length > 0);
  return blocks.map(joinLines).join('\n');
}

export function aligned(rows: readonly Cells[]): string[][] {
  const safe = rows.map((cells) => cells.map((cell) => visible(cell).replaceAll('\t', ' ')));
  const widths = (safe[0] ?? []).map((_, at) =>
    safe.reduce((most, cells) => Math.max(most, cells[at]?.length ?? 0), 0),
  );
  return safe.map((cells) => cells.map((cell, at) => cell.padEnd(widths[at] ?? 0)));
}

function notesOn(change: Change): string[] {
  return [
    ...change.effects.map((effect) => effectOfChangeText(effect, change)),
    ...caveatTexts(change),
    ...(change.unit ? [`by ${change.unit}`] : []),
  ];
}

function plainTable(targets: readonly Target[]): string[] {
  const rows = targets.flatMap((target) => plainRows(target).map((cells) => [target.cluster ?? '-', ...cells]));
  if (rows.length === 0) return [];
  const table = aligned([['CLUSTER', 'ACTION', 'KIND', 'NAMESPACE', 'NAME', 'NOTES'], ...rows]);
  const shown = targets.length > 1 ? table : table.map((cells) => cells.slice(1));
  return shown.map((cells) => cells.join('   ').trimEnd());
}

function plainRows({ releases, changes, hooks }: Target): Cells[] {
  const objectCells = (change: Change): Cells => [change.kind, change.namespace ?? '-', nameText(change)];
  const ofChange = (change: Change): Cells => {
    const fields = change.fields.length > 0 ? [counted(change.fields.length, 'field')] : [];
    return [change.action, ...objectCells(change), [...fields, ...notesOn(change)].join(', ')];
  };
  return [
    ...releases
      .filter(releaseChanges)
      .map((release) => [release.action, 'helm release', release.namespace, release.name, versionsOf(release)]),
    ...changes.filter(isNotable).map(ofChange),
    ...hookDiffs(hooks).map((hook) => [hookNews(hook), ...objectCells(hook.change), hookTitle(hook)]),
  ];
}

function versionsOf({ before, after }: Release): string {
  const charts = [before, after].flatMap((state) => (state ? [`${state.chart} ${state.version}`] : []));
  return [...new Set(charts)].join(' → ');
}

function sveltosTable(targets: readonly Target[]): string[] {
  const heading = ['CLUSTER', 'RESOURCE TYPE', 'NAMESPACE', 'NAME', 'ACTION', 'MESSAGE', 'PROFILE'];
  const rows = targets.flatMap((target) =>
    sveltosRows(target).map((cells) => [target.cluster ?? '', ...cells, target.profile ?? '']),
  );
  const [first = [], ...rest] = aligned([heading, ...rows]);
  const rule = `+${first.map((cell) => '-'.repeat(cell.length + 2)).join('+')}+`;
  const line = (cells: Cells): string => `| ${cells.join(' | ')} |`;
  return [rule, line(first), rule, ...rest.map(line), rule];
}

const SVELTOS_ACTIONS: Readonly<Record<Action, string>> = {
  create: 'Create',
  update: 'Update',
  replace: 'Update',
  delete: 'Delete',
  orphan: 'No Action',
  unchanged: 'No Action',
};

function sveltosRows({ releases, changes, problems, complete }: Target): Cells[] {
  const errors = problems.filter(isError);
  const errorOn = new Map(errors.toReversed().map((error) => [error.object && keyOf(error.object), error]));
  const listed = changes.filter((change) => isChanged(change) || !change.release || errorOn.has(keyOf(change)));
  const keys = new Set(listed.map(keyOf));
  const rowOf = (ref: Problem['object'], outcome: Cells): Cells =>
    ref
      ? [`${groupOf(ref.apiVersion)}:${ref.kind}`, ref.namespace ?? '', nameText(ref), ...outcome]
      : ['', '', '', ...outcome];
  return [
    ...releases.map((release) => ['helm release', release.namespace, release.name, ...releaseCells(release)]),
    ...listed.map((change) => {
      const error = errorOn.get(keyOf(change));
      const pointer = change.fields.length > 0 ? ['use --raw-diff to see full diff'] : [];
      const message = [...notesOn(change), ...pointer].join('; ');
      return rowOf(change, error ? errorCells(error) : [SVELTOS_ACTIONS[change.action], message]);
    }),
    ...errors
      .filter(({ object }) => !object || !keys.has(keyOf(object)))
      .map((error) => rowOf(error.object, errorCells(error))),
    ...(complete || errors.length > 0 ? [] : [rowOf(undefined, ['Error', 'not everything could be planned'])]),
  ];
}

function errorCells({ code, message }: Problem): Cells {
  return [CONFLICT_CODES.includes(code) ? 'Conflict' : 'Error', clipped(message.split('\n', 1)[0] ?? '', 60)];
}

function releaseCells({ action, before, after }: Release): Cells {
  if (action === 'none') return ['No Action', ''];
  if (action === 'conflict') return ['Conflict', 'another profile owns this release'];
  if (action === 'uninstall' || !after) return ['Delete', ''];
  if (action === 'install' || !before) return ['Install', `${after.chart} ${after.version}`];
  if (before.version !== after.version) {
    return ['Upgrade', `Current version: "${before.version}". Would move to version: "${after.version}"`];
  }
  return equal(before.values, after.values)
    ? ['Upgrade', 'same version and values']
    : ['Update Values', 'use --raw-diff to see full diff for helm values'];
}
