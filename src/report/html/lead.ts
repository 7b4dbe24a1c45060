// The top of the page, which is plain HTML: the digest, what breaks, the other problems and the hooks.
import { firstOfEach, groupBy } from '../../objects/grouping.js';
import { keyOf, type Ref } from '../../objects/object.js';
import { counted } from '../../objects/text.js';
import { isError } from '../../plan/problems.js';
import type { Target } from '../../plan/types.js';
import type { Digest } from '../digest/digest.js';
import type { Entry } from '../digest/entries.js';
import { countedText, type Topic } from '../digest/fit.js';
import { codeTag, escapeHtml } from '../escape-html.js';
import { breakHeading, BREAKS_TITLE } from '../outline/breaks.js';
import { commandHookLists } from '../outline/hooks.js';
import type { Outline } from '../outline/outline.js';
import type { Phrase } from '../phrase.js';
import { hookText, problemBody, problemHeading, refText, targetText } from '../wording.js';

/** A link to an object's diff in those targets, or the text alone if the page has no such diff. */
export type LinkMaker = (ref: Ref, text: string, targets: readonly Target[]) => string;

const MOST_NAMES = 4;
const MOST_OPEN_ITEMS = 5;

export function leadHtml(outline: Outline, link: LinkMaker): string {
  const parts = [digestHtml(outline.digest, link), breaksHtml(outline, link), problemsHtml(outline, link)];
  return [...parts, hooksHtml(outline, link), commandHooksHtml(outline)].join('');
}

function disclosure(summary: string, content: string, className = 'rest'): string {
  return `<details class="${className}"><summary>${summary}</summary>${content}</details>`;
}

function listOf(items: readonly string[], tag = 'ul'): string {
  return `<${tag}>${items.map((item) => `<li>${item}</li>`).join('\n')}</${tag}>`;
}

function digestHtml({ release, topics }: Digest, link: LinkMaker): string {
  if (!release && topics.length === 0) return '';
  const about = release ? `<p>${phraseHtml(release, link, [])}</p>` : '';
  const rows = topics.map((topic) => topicHtml(topic, link)).join('\n');
  return `<section class="lead" id="digest" aria-label="Digest">${about}${rows && `<dl>${rows}</dl>`}</section>\n`;
}

function topicHtml(topic: Topic, link: LinkMaker): string {
  const { label, tone, shown } = topic;
  const entries = (all: readonly Entry[]): string => listOf(all.map((entry) => entryHtml(entry, link)));
  const rest = topic.counted.length > 0 ? disclosure(countedText(topic), entries(topic.counted)) : '';
  return `<dt class="${tone}">${label || 'The rest'}</dt><dd>${entries(shown)}${rest}</dd>`;
}

function phraseHtml(parts: Phrase, link: LinkMaker, targets: readonly Target[]): string {
  const pieces = parts.map((part) => {
    if (typeof part === 'string') return escapeHtml(part);
    return part.ref ? link(part.ref, part.text, targets) : escapeHtml(part.text);
  });
  return pieces.join('');
}

/** An entry that only counts its objects opens onto them. */
function entryHtml({ phrase, hint, objects, targets }: Entry, link: LinkMaker): string {
  const all = firstOfEach(objects, keyOf);
  const named = phrase.filter((part) => typeof part !== 'string' && part.ref).length;
  const links = all.length > named ? all.map((ref) => link(ref, refText(ref), targets)) : [];
  return [
    phraseHtml(phrase, link, targets),
    links.length > 0 ? ` ${disclosure('which', listOf(links), 'names')}` : '',
    hint ? `<p class="hint">${phraseHtml(hint, link, targets)}</p>` : '',
  ].join('');
}

function section(title: string, items: readonly string[]): string {
  if (items.length === 0) return '';
  const others = items.slice(MOST_OPEN_ITEMS);
  const rest = others.length > 0 ? disclosure(`and ${others.length} more`, listOf(others)) : '';
  return `<section class="lead"><h2>${title}</h2>${listOf(items.slice(0, MOST_OPEN_ITEMS))}${rest}</section>\n`;
}

function someOpen(names: readonly string[]): string {
  const others = names.slice(MOST_NAMES);
  const rest = others.length > 0 ? ` ${disclosure(`and ${others.length} more`, others.join(', '), 'names')}` : '';
  return names.slice(0, MOST_NAMES).join(', ') + rest;
}

function whereHtml(targets: readonly Target[], { isFleet }: Outline): string {
  return isFleet && targets.length > 0 ? ` in ${someOpen(targets.map(targetText).map(codeTag))}` : '';
}

function problemBox(severity: 'error' | 'warning', title: string, lines: readonly string[]): string {
  return `<div class="problem ${severity}">${title}<pre>${escapeHtml(lines.join('\n'))}</pre></div>`;
}

function breaksHtml(outline: Outline, link: LinkMaker): string {
  const items = outline.breaks.map((one) => {
    const title = `<b>${link(one.object, breakHeading(one), one.targets)}</b>${whereHtml(one.targets, outline)}`;
    return problemBox('error', title, one.lines);
  });
  return section(BREAKS_TITLE, items);
}

function problemsHtml(outline: Outline, link: LinkMaker): string {
  const items = outline.problems.map(({ problem, targets, others }) => {
    const heading = problemHeading(problem);
    const title = [
      `<b>${problem.object ? link(problem.object, heading, targets) : escapeHtml(heading)}</b>`,
      others.length > 0 ? `, also ${someOpen(others.map((ref) => link(ref, refText(ref), targets)))}` : '',
      whereHtml(targets, outline),
    ];
    return problemBox(isError(problem) ? 'error' : 'warning', title.join(''), problemBody(problem));
  });
  return section('Problems', items);
}

function hooksHtml(outline: Outline, link: LinkMaker): string {
  const hooked = outline.sections.filter(({ targets }) => targets[0].hooks.length > 0);
  const items = groupBy(hooked, ({ targets }) => targets[0].hooks.map(hookText).join()).map((same) => {
    const targets = same.flatMap((one) => one.targets);
    const hooks = same[0].targets[0].hooks.map((hook) => link(hook, hookText(hook), targets));
    const where = whereHtml(targets, outline);
    return (
      (where && `These run${where}`) + disclosure(`${counted(hooks.length, 'step')}, in order`, listOf(hooks, 'ol'))
    );
  });
  return section('Hooks that will run', items);
}

function commandHooksHtml(outline: Outline): string {
  const items = outline.sections.flatMap(({ targets }) =>
    commandHookLists(targets[0]).map(({ title, lines }) =>
      disclosure(title + whereHtml(targets, outline), listOf(lines.map(codeTag))),
    ),
  );
  return section('Commands', items);
}
