import { createHash } from 'node:crypto';
import { groupBy } from '../../objects/grouping.js';
import { keyOf, type Ref } from '../../objects/object.js';
import { EFFECTS, type Plan, type Target } from '../../plan/types.js';
import { codeTag, escapeHtml } from '../escape-html.js';
import { contextOf, type RenderOptions } from '../options.js';
import { breakHeading, breaksIn, BREAKS_TITLE } from '../outline/breaks.js';
import { gateLists, uncheckedLines } from '../outline/gates.js';
import { distinctProblems } from '../outline/lists.js';
import { clustersText } from '../outline/outline.js';
import { DEFAULT_CONTEXT } from '../rows/row.js';
import { verdictOf } from '../verdict.js';
import { visible } from '../visible.js';
import { effectText, hookText, problemBody, problemHeading, refText, someOf, targetText } from '../wording.js';
import { anchorOf, pageDataOf } from './page-data.js';
import script from './page/main.ts?script';
import style from './page/page.css?raw';

const MOST_LINKS = 12;

/** One file that needs no network. The verdict, problems, effects and hooks are plain HTML; page/main.ts draws the rest. */
export function renderHtml(plan: Plan, options: RenderOptions): string {
  const { state, line } = verdictOf(plan);
  const data = pageDataOf(plan, contextOf(options, DEFAULT_CONTEXT));
  const ids = new Set(data.objects.map(({ id }) => id));
  const link = (ref: Ref, text = refText(ref)): string =>
    ids.has(anchorOf(ref)) ? `<a href="#${anchorOf(ref)}">${escapeHtml(text)}</a>` : escapeHtml(text);
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const clusters = data.clusters.length === 1 ? data.clusters[0]?.name : `${data.clusters.length} clusters`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kplan: ${escapeHtml(line)}</title>
<style>${style}</style>
</head>
<body>
<header class="${state === 'stopped' || state === 'breaks' ? 'fails' : state}">
<p class="about">kplan · ${escapeHtml(clusters ?? '')} · ${escapeHtml(plan.mode)} mode</p>
<h1>${escapeHtml(line)}</h1>
<button id="theme" type="button">Light / dark</button>
</header>
${breaksHtml(plan, link)}${gatesHtml(plan)}${problemsHtml(plan, link)}${effectsHtml(plan, link)}${section('Not checked', uncheckedLines(plan).map(escapeHtml))}${hooksHtml(plan)}
<noscript><p>The diffs need JavaScript. Without it, use <code>-o text</code> or <code>-o markdown</code>.</p></noscript>
<form id="filters" role="search" hidden>
<input id="search" type="search" placeholder="Search names and diffs" aria-label="Search names and diffs">
<button id="expand" type="button">Open all</button>
<button id="collapse" type="button">Close all</button>
<output id="count" aria-live="polite"></output>
<span class="keys"><kbd>/</kbd> search <kbd>j</kbd> <kbd>k</kbd> next, previous <kbd>←↑↓→</kbd> grid</span>
</form>
<main><nav id="grid" aria-label="Objects by cluster"></nav><section id="objects" aria-label="Changes"></section></main>
<script id="plan" type="application/json">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>
<script type="module">${script}</script>
</body>
</html>
`;
}

type LinkMaker = (ref: Ref, text?: string) => string;

function section(title: string, items: readonly string[]): string {
  const list = items.map((item) => `<li>${item}</li>`).join('\n');
  return items.length > 0 ? `<section class="lead"><h2>${title}</h2><ul>${list}</ul></section>\n` : '';
}

function breaksHtml({ targets }: Plan, link: LinkMaker): string {
  const items = breaksIn(targets).map((one) =>
    [
      `<div class="problem error"><b>${link(one.object, breakHeading(one))}</b>`,
      targets.length > 1 ? ` in ${someOf(one.targets.map(targetText).map(codeTag), MOST_LINKS)}` : '',
      `<pre>${escapeHtml(one.lines.join('\n'))}</pre></div>`,
    ].join(''),
  );
  return section(BREAKS_TITLE, items);
}

function gatesHtml(plan: Plan): string {
  const items = gateLists(plan).map(({ gate, state, cases }) => {
    const badge = `<span class="badge ${state === 'tripped' ? 'grave' : 'effect'}">${escapeHtml(gate)}: ${state}</span>`;
    return `${badge} ${someOf(cases.map(codeTag), state === 'tripped' ? MOST_LINKS : Infinity)}`;
  });
  return section('Gates', items);
}

function problemsHtml({ targets: all }: Plan, link: LinkMaker): string {
  const items = distinctProblems(all).map(({ problem, targets, others }) => {
    const heading = problemHeading(problem);
    return [
      `<div class="problem ${problem.severity === 'error' ? 'error' : 'warning'}">`,
      `<b>${problem.object ? link(problem.object, heading) : escapeHtml(heading)}</b>`,
      others.length > 0 ? `, also ${others.map((ref) => link(ref)).join(', ')}` : '',
      all.length > 1 && targets.length > 0 ? ` in ${someOf(targets.map(targetText).map(codeTag), MOST_LINKS)}` : '',
      `<pre>${escapeHtml(problemBody(problem).join('\n'))}</pre></div>`,
    ].join('');
  });
  return section('Problems', items);
}

function effectsHtml({ targets }: Plan, link: LinkMaker): string {
  const changes = targets.flatMap((target) => target.changes);
  const items = EFFECTS.flatMap((effect) => {
    const having = changes.filter(({ effects }) => effects.includes(effect));
    const links = groupBy(having, keyOf).map(([change]) => link(change));
    const badge = `<span class="badge ${effect === 'loses-data' ? 'grave' : 'effect'}">${effectText(effect)}</span>`;
    return links.length > 0 ? [`${badge} ${someOf(links, MOST_LINKS)}`] : [];
  });
  return section('Effects', items);
}

function hooksHtml({ targets }: Plan): string {
  const hooksOf = ({ hooks }: Target): string => hooks.map((hook) => `<li>${codeTag(hookText(hook))}</li>`).join('');
  const items = groupBy(
    targets.filter(({ hooks }) => hooks.length > 0),
    (target) => `${target.profile} ${hooksOf(target)}`,
  ).map((same) => {
    const where = [clustersText(same, 3), same[0].profile && visible(same[0].profile)].filter(Boolean).join(', ');
    return `${targets.length > 1 ? escapeHtml(where) : ''}<ol>${hooksOf(same[0])}</ol>`;
  });
  return section('Hooks that will run', items);
}
