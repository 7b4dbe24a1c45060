// A comparison in each format but JSON.
import picocolors from 'picocolors';
import { groupBy } from '../../objects/grouping.js';
import type { Json } from '../../objects/json.js';
import { parseJson, stringifyJson } from '../../objects/json-text.js';
import type { Comparison, Departure, Plan } from '../../plan/types.js';
import { exactYaml } from '../exact-yaml.js';
import { fit, GITHUB_COMMENT_SIZE, type CommentPart } from '../markdown/fit.js';
import { code, diffBlock, fenced } from '../markdown/markup.js';
import { joinLines } from '../notices.js';
import { contextOf, type Format, type RenderOptions } from '../options.js';
import { aligned } from '../table.js';
import { paintRows } from '../text/paint.js';
import { unifiedDiff, type DiffFile } from '../unified.js';
import { visible } from '../visible.js';
import { presentIn } from '../wording.js';
import { comparisonPage } from './html.js';
import { comparisonOutline, sideNamesOf, type ComparisonOutline, type Item } from './outline.js';

type Drawer = (outline: ComparisonOutline, options: RenderOptions, comparison: Comparison) => string;

const DRAWERS: Readonly<Record<Exclude<Format, 'json'>, Drawer>> = {
  text: asText,
  summary: (outline, options) =>
    asText({ ...outline, legend: '', items: outline.items.map((item) => ({ ...item, rows: [] })) }, options),
  table: asTable,
  markdown: asMarkdown,
  html: comparisonPage,
  diff: asDiff,
  'raw-diff': asDiff,
  yaml: asYaml,
  values: asYaml,
};

export function renderComparison(plan: Plan, options: RenderOptions): string {
  const { comparison } = plan;
  const { format = 'text' } = options;
  if (!comparison || format === 'json') return '';
  return DRAWERS[format](comparisonOutline(plan, comparison, contextOf(options, 2)), options, comparison);
}

function titleOf({ subject, where }: Item): string {
  return where ? `${subject}, in ${where}` : subject;
}

function asText({ state, verdict, legend, items, notices }: ComparisonOutline, options: RenderOptions): string {
  const colors = picocolors.createColors(options.color === true);
  const entries = items.map((item) => [
    `${colors.bold(titleOf(item))}: ${item.message}`,
    ...paintRows(item.rows, colors),
  ]);
  const blocks = [
    presentIn([legend && colors.dim(legend)]),
    ...(legend ? entries : [entries.flat()]),
    notices,
    [colors[state === 'same' ? 'green' : 'red'](colors.bold(verdict))],
  ];
  return blocks
    .filter(({ length }) => length > 0)
    .map(joinLines)
    .join('\n');
}

function asTable({ items, notices, verdict }: ComparisonOutline): string {
  const rows = items.map(({ departure, subject, where, message }) => {
    const paths = departure.fields.map(({ path }) => path).join(', ');
    return [where || (departure.cluster ?? '-'), subject, message, paths];
  });
  const table = rows.length > 0 ? aligned([['CLUSTER', 'SUBJECT', 'DIFFERENCE', 'FIELDS'], ...rows]) : [];
  return joinLines([...table.map((cells) => cells.join('  ').trimEnd()), ...notices, verdict]);
}

const STATE_MARKS = { incomplete: '⚠️', fails: '❌', differs: '⛔', same: '✅' } as const;

function asMarkdown(
  { state, verdict, legend, items, notices }: ComparisonOutline,
  { maxSize = GITHUB_COMMENT_SIZE }: RenderOptions,
): string {
  const itemPart = (item: Item): CommentPart => {
    const line = `${code(titleOf(item))}: ${code(item.message)}`;
    const whole =
      item.rows.length > 0 ? [{ text: `${line}\n\n${diffBlock(item.rows)}`, priority: 'diffs' } as const] : [];
    return { forms: [{ text: line, priority: 'objects' }, ...whole] };
  };
  const parts: CommentPart[] = [
    ...(notices.length > 0 ? [{ forms: [{ text: fenced('', notices), priority: 'errors' }] } as const] : []),
    ...(legend ? [{ forms: [{ text: `In the diffs, ${legend}`, priority: 'remarks' }] } as const] : []),
    ...items.map(itemPart),
  ];
  return fit(`### ${STATE_MARKS[state]} ${verdict}`, parts, maxSize);
}

function commentsOn({ notices, verdict }: ComparisonOutline): string[] {
  return [...notices, verdict].map((line) => `# ${line}`);
}

/** Undefined if the side has no values. Fields with one path, as several new rules have, become a list. */
function valuesByPath({ fields }: Departure, side: 'expected' | 'found'): Json | undefined {
  const present = fields.flatMap(({ path, isBefore, [side]: value }) => {
    const label = visible(isBefore ? `${path} (before the deploy)` : path);
    return value === undefined ? [] : [{ label, value }];
  });
  const entries = groupBy(present, ({ label }) => label).map((same): [string, Json] => {
    const [{ label, value }] = same;
    return [label, same.length > 1 ? same.map((one) => one.value) : value];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function asDiff(outline: ComparisonOutline, options: RenderOptions, comparison: Comparison): string {
  const names = sideNamesOf(comparison);
  const lines = outline.items.flatMap((item) => {
    const fileOf = (side: 'expected' | 'found'): DiffFile => ({
      title: `${item.subject} (${names[side]})`,
      value: valuesByPath(item.departure, side),
    });
    return [`# ${titleOf(item)}: ${item.message}`, ...unifiedDiff(fileOf('expected'), fileOf('found'), options)];
  });
  return joinLines([...lines, ...commentsOn(outline)]);
}

/** Without the keys whose values are undefined. */
function asJson(departure: Departure): Json {
  return parseJson(stringifyJson(departure));
}

function asYaml(outline: ComparisonOutline, _options: RenderOptions, { departures }: Comparison): string {
  return joinLines([...departures.flatMap((one) => ['---', exactYaml(asJson(one))]), ...commentsOn(outline)]);
}
