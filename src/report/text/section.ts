import { counted } from '../../objects/text.js';
import { hasChanges, stateOfTarget, type TargetState } from '../../plan/summary.js';
import type { Action, Mode, Target } from '../../plan/types.js';
import { hookTitle } from '../outline/hooks.js';
import { byKindAndAction, repeatsText, routineLists, unverifiedElsewhere, type NameList } from '../outline/lists.js';
import { clusterNames, type Section, type ShownChange, type ShownHook } from '../outline/outline.js';
import { driftRows } from '../rows/change-rows.js';
import { visible } from '../visible.js';
import { caveatsOf, effectOfChangeText, hookText, refText, releaseText } from '../wording.js';
import { paintRows, wrapped, type Colors } from './paint.js';

/** Lines that belong together. Blocks are set apart by empty lines. */
export type Block = readonly string[];

const MARKS: Readonly<Record<Action, readonly [string, 'green' | 'yellow' | 'red' | 'cyan' | 'magenta']>> = {
  create: ['+', 'green'],
  update: ['~', 'yellow'],
  replace: ['±', 'magenta'],
  delete: ['-', 'red'],
  orphan: ['<', 'cyan'],
  unchanged: ['=', 'cyan'],
};

export const RULE = '━'.repeat(80);

/** For a plan with one target. */
export function soleHeading({ targets }: Section, mode: Mode, { bold }: Colors): Block {
  const [target] = targets;
  if (target.cluster === null) return [];
  const modeText = mode === 'server' ? '' : `, ${mode} mode`;
  return [bold(`Cluster ${clusterNames(targets)[0]}`) + modeText, ...profileLines(target)];
}

/** Names every cluster of the section: a search for a cluster's name must find its plan. */
export function fleetHeading({ targets }: Section, colors: Colors): Block {
  const [target] = targets;
  const names = clusterNames(targets);
  const isShared = targets.length > 1;
  const title = isShared ? wrapped({ label: `${names.length} clusters`, names }, '') : [`Cluster ${names[0]}`];
  const whose = isShared && hasChanges([target]) ? [`Lines that do not change are those of ${names[0]}.`] : [];
  const states: Record<TargetState, string[]> = {
    incomplete: [colors.red('Incomplete: see the problems below.')],
    fails: [colors.red('Will fail: see the problems below.')],
    changes: [],
    unchanged: ['Nothing to deploy.'],
  };
  return [
    RULE,
    ...title.map(colors.bold),
    ...profileLines(target),
    ...whose.map(colors.dim),
    ...states[stateOfTarget(target)],
  ];
}

function profileLines({ profile }: Target): string[] {
  return profile ? [`Profile ${visible(profile)}`] : [];
}

export function sectionBlocks(section: Section, colors: Colors): Block[] {
  const { targets, releases, repeated, shownChanges, routine, usual } = section;
  const { bold, yellow } = colors;
  const [{ drift, hooks }] = targets;
  const listed = (title: string, lists: readonly NameList[]): Block =>
    lists.length > 0 ? [title, ...lists.flatMap((list) => wrapped(list, '    '))] : [];

  return [
    ...releases.map(({ release, rows }) => [
      bold(releaseText(release, targets.length === 1)),
      ...(rows.length > 0 ? ['  Values:', ...paintRows(rows, colors)] : []),
    ]),
    ...repeated.map(({ number, objects, rows }) => [
      `${yellow('~')} ${bold(`Repeated change [${number}], in ${objects} objects`)}`,
      ...paintRows(rows, colors),
    ]),
    listed(
      `${yellow('~ update')} ${bold(`${counted(routine.length, 'object')} with repeated changes only`)}`,
      routineLists(routine),
    ),
    ...shownChanges.map((shown) => changeBlock(shown, colors)),
    usual
      ? listed(
          bold(`${counted(usual.changes.length, 'object changes', 'objects change')} as in ${usual.title} below`),
          byKindAndAction(usual.changes),
        )
      : [],
    ...unverifiedElsewhere(section).map(({ reason, lists }) => listed(`${bold('Unverified:')} ${reason}`, lists)),
    drift.length > 0
      ? [
          bold('Drift that stays: edits in the cluster that this command leaves in place'),
          ...drift.flatMap((one) => [`  ${refText(one)}`, ...paintRows(driftRows(one), { ...colors, dim: String })]),
        ]
      : [],
    ...section.hooks.map((hook) => hookBlock(hook, colors)),
    hooks.length > 0 ? [bold('Hooks that will run'), ...hooks.map((hook, at) => `  ${at + 1}. ${hookText(hook)}`)] : [],
  ];
}

function changeBlock(shown: ShownChange, colors: Colors): Block {
  const { change } = shown;
  const { bold, dim, red, yellow } = colors;
  const [mark, color] = MARKS[change.action];
  const tags = [
    ...change.effects.map((effect) => (effect === 'loses-data' ? red : yellow)(effectOfChangeText(effect, change))),
    ...caveatsOf(change).map(({ text, isGrave }) => (isGrave ? red(text) : text)),
  ];
  return [
    `${colors[color](`${mark} ${change.action}`)} ${bold(refText(change))}${tags.length > 0 ? `  (${tags.join(', ')})` : ''}`,
    ...(change.unverified ? [dim(`    # unverified: ${visible(change.unverified)}`)] : []),
    ...bodyOf(shown, colors),
  ];
}

function hookBlock(hook: ShownHook, colors: Colors): Block {
  const { change } = hook;
  const [mark, color] = MARKS[change.action];
  const title = `${mark} ${change.before ? 'changed' : 'new'} ${hookTitle(hook)}`;
  return [`${colors[color](title)} ${colors.bold(refText(change))}`, ...bodyOf(hook, colors)];
}

function bodyOf({ rows, repeats }: ShownChange, colors: Colors): Block {
  const reference = `    # ${rows.length > 0 ? 'also' : 'only'} repeated ${repeatsText(repeats)}`;
  return [...(repeats.length > 0 ? [colors.dim(reference)] : []), ...paintRows(rows, colors)];
}
