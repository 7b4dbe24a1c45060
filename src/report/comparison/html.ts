// A comparison as a page. It is short, and so needs no script.
import { createHash } from 'node:crypto';
import { escapeHtml } from '../escape-html.js';
import style from '../html/page/page.css?raw';
import { rowText } from '../rows/row.js';
import type { ComparisonOutline, Item } from './outline.js';

const STATE_CLASSES = { incomplete: 'incomplete', fails: 'fails', differs: 'fails', same: 'unchanged' } as const;

export function comparisonPage({ state, verdict, legend, items, notices }: ComparisonOutline): string {
  const styleHash = createHash('sha256').update(style).digest('base64');
  const block = (lines: readonly string[]): string =>
    lines.length > 0 ? `<pre>${escapeHtml(lines.join('\n'))}</pre>` : '';
  const itemHtml = ({ subject, where, message, rows }: Item): string => {
    const rest = escapeHtml(`${where && `, in ${where}`}: ${message}`);
    return `<div class="problem warning"><b>${escapeHtml(subject)}</b>${rest}${block(rows.map(rowText))}</div>`;
  };
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${styleHash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kplan: ${escapeHtml(verdict)}</title>
<style>${style}</style>
</head>
<body>
<header class="${STATE_CLASSES[state]}"><h1>${escapeHtml(verdict)}</h1></header>
<main>
${notices.length > 0 ? `<div class="problem">${block(notices)}</div>` : ''}
${legend && `<p class="about">In the diffs, ${escapeHtml(legend)}</p>`}
${items.map(itemHtml).join('\n')}
</main>
</body>
</html>
`;
}
