import { KplanError } from '../objects/errors.js';
import type { Plan } from '../plan/types.js';
import { renderComparison } from './comparison/render.js';
import { renderDiff } from './diff.js';
import { asDrawn, drawsComparison } from './drawing.js';
import { renderHtml } from './html/html.js';
import { renderJson } from './json.js';
import { renderMarkdown } from './markdown/markdown.js';
import { FORMATS, type Format, type Renderer, type RenderOptions } from './options.js';
import { renderRawDiff } from './raw-diff.js';
import { renderTable } from './table.js';
import { renderSummary } from './text/summary.js';
import { renderText } from './text/text.js';
import { renderValues } from './values.js';
import { renderYaml } from './yaml.js';

const RENDERERS: Readonly<Record<Format, Renderer>> = {
  text: renderText,
  diff: renderDiff,
  table: renderTable,
  json: renderJson,
  yaml: renderYaml,
  markdown: renderMarkdown,
  html: renderHtml,
  'raw-diff': renderRawDiff,
  values: renderValues,
  summary: renderSummary,
};

/** Draws a plan in one format. */
export function render(plan: Plan, options: RenderOptions = {}): string {
  const { format = 'text' } = options;
  if (!FORMATS.includes(format)) {
    throw new KplanError('usage', `there is no format ${JSON.stringify(format)}`, {
      hint: `Use one of: ${FORMATS.join(', ')}.`,
    });
  }
  const renderer = drawsComparison(plan, format) ? renderComparison : RENDERERS[format];
  return renderer(asDrawn(plan, format), options);
}
