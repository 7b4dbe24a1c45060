import { groupBy, type Group } from '../../objects/grouping.js';
import { hasChanges, stateOfTarget, type TargetState } from '../../plan/summary.js';
import type { Action, Change, Mode, Target } from '../../plan/types.js';
import { modeSuffix } from '../modes.js';
import { commandHookLists, hookNews, hookTitle } from '../outline/hooks.js';
import {
  byKindAndAction,
  copiesTitle,
  kindCounts,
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
import { visible } from '../visible.js';
import { caveatsOf, effectOfChangeText, hookText, presentIn, refText, WAITING_NOTE } from '../wording.js';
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

/** More objects than this that change only in their version labels are counted by kind. */
const MOST_RELABELLED = 12;

export const RULE = '━'.repeat(80);

/** For a plan with one target. */
export function soleHeading({ targets }: Section, mode: Mode, { bold }: Colors): Block {
  const [target] = targets;
  if (target.cluster === null) return [];
  return [bold(`Cluster ${clusterNames(targets)[0]}`) + modeSuffix(mode), ...deployLines(target)];
}

/** Names every cluster of the section: a search for a cluster's name must find its plan. */
export function fleetHeading({ targets }: Section, colors: Colors): Block {
  const [target] = targets;
  const names = clusterNames(targets);
  const isShared = targets.length > 1;
  const title = isShared
    ? wrapped({ label: `${names.length} clusters`, names }, '')
    : [`Cluster ${names[0]}${modeSuffix(target.mode)}`];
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
    ...deployLines(target),
    ...whose.map(colors.dim),
    ...states[stateOfTarget(target)],
  ];
}

function deployLines({ profile, waitsForSync }: Target): string[] {
  return presentIn([profile && `Profile ${visible(profile)}`, waitsForSync && WAITING_NOTE]);
}

function listed(title: string, lists: readonly NameList[]): Block {
  return lists.length > 0 ? [title, ...lists.flatMap((list) => wrapped(list, '    '))] : [];
}

export function sectionBlocks(section: Section, colors: Colors): Block[] {
  const { targets, releases, shared, shownChanges, copies, hooks } = section;
  const { bold } = colors;
  const [target] = targets;
  return [
    ...releases.map((release) => releaseBlock(release, colors)),
    ...shared.map((one) => sharedBlock(one, section, colors)),
    ...inBlocks(shownChanges).map((alike) => changesBlock(alike, ({ change }) => titleOf(change, colors), colors)),
    ...copies.map((all) => copiesBlock(all, colors)),
    usualBlock(section, colors),
    ...unverifiedElsewhere(section).map(({ reason, lists }) => listed(`${bold('Unverified:')} ${reason}`, lists)),
    driftBlock(target, colors),
    ...inBlocks(hooks).map((alike) => changesBlock(alike, (hook) => titleOfHook(hook, colors), colors)),
    hookOrderBlock(target, colors),
    ...commandHookLists(target).map(({ title, lines }) => [bold(title), ...lines.map((line) => `  ${line}`)]),
  ];
}

/** `+ create`, in the action's colour. */
function marked(action: Action, words: string, colors: Colors): string {
  const [mark, color] = MARKS[action];
  return colors[color](`${mark} ${words}`);
}

function copiesBlock(copies: Group<ShownChange>, colors: Colors): Block {
  const { action } = copies[0].change;
  const title = `${marked(action, action, colors)} ${colors.bold(copiesTitle(copies))}`;
  return listed(title, memberLists(copies.map(({ change }) => change)));
}

function usualBlock({ usual }: Section, { bold }: Colors): Block {
  return usual ? listed(bold(usualTitle(usual, usual.title)), byKindAndAction(usual.changes)) : [];
}

function driftBlock({ drift }: Target, colors: Colors): Block {
  if (drift.length === 0) return [];
  // These rows have no signs, and would otherwise be dimmed like lines that stay.
  const undimmed = { ...colors, dim: String };
  return [
    colors.bold('Drift that stays: edits in the cluster that this command leaves in place'),
    ...drift.flatMap((one) => [`  ${refText(one)}`, ...paintRows(driftRows(one), undimmed)]),
  ];
}

function hookOrderBlock({ hooks }: Target, { bold }: Colors): Block {
  if (hooks.length === 0) return [];
  return [bold('Hooks that will run'), ...hooks.map((hook, index) => `  ${index + 1}. ${hookText(hook)}`)];
}

function releaseBlock({ rows, asIn, ...release }: ShownRelease, colors: Colors): Block {
  const title = colors.bold(release.title);
  if (asIn) return [title, `  The values change as in ${asIn} below.`];
  return rows.length > 0 ? [title, '  Values:', ...paintRows(rows, colors)] : [title];
}

function sharedBlock({ title, rows, family, members }: Shared, section: Section, colors: Colors): Block {
  const lines = [`${colors.yellow('~')} ${colors.bold(title)}`, ...paintRows(rows, colors)];
  if (family !== 'versions') {
    return [...lines, ...memberLists(members).flatMap((list) => wrapped({ ...list, label: `On ${list.label}` }, '  '))];
  }
  const relabelled = onlyRelabelled(section);
  const label = relabelledTitle(relabelled);
  if (relabelled.length <= MOST_RELABELLED) return [...lines, ...listed(`  ${label}:`, memberLists(relabelled))];
  return [...lines, ...wrapped({ label: `${label} (-o table names them)`, names: kindCounts(relabelled) }, '  ')];
}

/** Each object by itself, except that those with only a title and the same remark stand together. */
function inBlocks<T extends ShownChange>(all: readonly T[]): Group<T>[] {
  const isBare = ({ rows, like, change }: T): boolean => rows.length === 0 && !like && !change.unverified;
  return groupBy(all, (shown) => (isBare(shown) && remarkOn(shown)) || shown);
}

function changesBlock<T extends ShownChange>(alike: Group<T>, title: (shown: T) => string, colors: Colors): Block {
  const [first] = alike;
  const titles = alike.map(title);
  if (alike.length > 1) return [...titles, colors.dim(`    # in each, ${remarkOn(first)}`)];
  const { unverified } = first.change;
  return [
    ...titles,
    ...(unverified ? [colors.dim(`    # unverified: ${visible(unverified)}`)] : []),
    ...bodyOf(first, colors),
  ];
}

function titleOf(change: Change, colors: Colors): string {
  const { bold, red, yellow } = colors;
  const maker = change.unit ? colors.dim(`  by ${visible(change.unit)}`) : '';
  const tags = [
    ...change.effects.map((effect) => (effect === 'loses-data' ? red : yellow)(effectOfChangeText(effect, change))),
    ...caveatsOf(change).map(({ text, isGrave }) => (isGrave ? red(text) : text)),
  ];
  const brackets = tags.length > 0 ? `  (${tags.join(', ')})` : '';
  return `${marked(change.action, change.action, colors)} ${bold(refText(change))}${brackets}${maker}`;
}

function titleOfHook(hook: ShownHook, colors: Colors): string {
  const { change } = hook;
  const title = marked(change.action, `${hookNews(hook)} ${hookTitle(hook)}`, colors);
  return `${title} ${colors.bold(refText(change))}`;
}

function bodyOf(shown: ShownChange, colors: Colors): Block {
  const remark = remarkOn(shown);
  const lines = paintRows(shown.like?.rows ?? shown.rows, colors);
  return remark ? [colors.dim(`    # ${remark}`), ...lines] : lines;
}
