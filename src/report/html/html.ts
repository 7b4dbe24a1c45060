import { createHash } from 'node:crypto';
import type { Plan } from '../../plan/types.js';
import { titleOf } from '../digest/digest.js';
import { escapeHtml } from '../escape-html.js';
import { modesOf } from '../modes.js';
import { detailOf, type RenderOptions } from '../options.js';
import { FOLDING_NOTE, outlineOf } from '../outline/outline.js';
import { anchorOf } from './anchors.js';
import { leadHtml, type LinkMaker } from './lead.js';
import { pageOf, type ColumnFinder } from './page-data.js';
import type { PageData } from './page/data.js';
import script from './page/main.ts?script';
import style from './page/page.css?raw';

/** One file that needs no network. Its lead is plain HTML, and page/main.ts draws the rest. */
export function renderHtml(plan: Plan, options: RenderOptions): string {
  const detail = detailOf(options);
  const outline = outlineOf(plan, detail);
  const { data, columnOf } = pageOf(outline, detail);
  const { state } = outline.digest.verdict;
  const title = escapeHtml(titleOf(outline.digest));
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const clusters = data.clusters.length === 1 ? data.clusters[0]?.name : `${data.clusters.length} clusters`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kplan: ${title}</title>
<style>${style}</style>
</head>
<body>
<header class="${state === 'stopped' || state === 'breaks' ? 'fails' : state}">
<p class="about">kplan · ${escapeHtml(clusters ?? '')} · ${escapeHtml(modesOf(plan).join(' and '))} mode</p>
<h1>${title}</h1>
<button id="theme" type="button">Light / dark</button>
</header>
<main>
${leadHtml(outline, linkMaker(data, columnOf))}
<noscript><p>The diffs need JavaScript. Without it, use <code>-o text</code> or <code>-o markdown</code>.</p></noscript>
<form id="filters" role="search" autocomplete="off" hidden>
<input id="search" name="q" type="search" placeholder="Search" aria-label="Search names, diffs and clusters">
<button id="more" type="button" aria-expanded="false" aria-controls="controls">Filters</button>
<div id="controls">
<button id="expand" type="button">Open all</button>
<button id="collapse" type="button">Close all</button>
</div>
<output id="count"></output>
<span class="keys"><kbd>/</kbd> search <kbd>j</kbd> <kbd>k</kbd> next, previous</span>
<p id="notice" role="status"></p>
</form>
<div id="panes"><nav id="map" aria-label="Objects by cluster" hidden><div id="grid"></div><p id="legend"></p></nav><section id="objects" aria-label="Changes"></section></div>
${outline.isFolded ? `<p class="about">${FOLDING_NOTE}</p>` : ''}
</main>
<script id="plan" type="application/json">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>
<script type="module">${script}</script>
</body>
</html>
`;
}

/** A link names a cluster only if some that have the object are not meant. */
function linkMaker({ items }: PageData, columnOf: ColumnFinder): LinkMaker {
  const spreads = new Map(items.map(({ id, variants }) => [id, new Set(variants.flatMap(({ columns }) => columns))]));
  return (ref, text, targets) => {
    const id = anchorOf(ref);
    const spread = spreads.get(id);
    const meant = targets.map(columnOf).filter((column) => spread?.has(column));
    if (!spread || (targets.length > 0 && meant.length === 0)) return escapeHtml(text);
    const cluster = meant.length > 0 && new Set(meant).size < spread.size ? `@${meant[0]}` : '';
    return `<a href="#${id}${cluster}">${escapeHtml(text)}</a>`;
  };
}
