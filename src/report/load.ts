import type { Plan } from '../plan/types.js';
import { asDrawn, drawsComparison } from './drawing.js';
import type { Format, Renderer, RenderOptions } from './options.js';

const LOADERS: Readonly<Record<Format, () => Promise<Renderer>>> = {
  text: async () => (await import('./text/text.js')).renderText,
  diff: async () => (await import('./diff.js')).renderDiff,
  table: async () => (await import('./table.js')).renderTable,
  json: async () => (await import('./json.js')).renderJson,
  yaml: async () => (await import('./yaml.js')).renderYaml,
  markdown: async () => (await import('./markdown/markdown.js')).renderMarkdown,
  html: async () => (await import('./html/html.js')).renderHtml,
  'raw-diff': async () => (await import('./raw-diff.js')).renderRawDiff,
  values: async () => (await import('./values.js')).renderValues,
  summary: async () => (await import('./text/summary.js')).renderSummary,
};

/** Loads the code of one format only, for a quick start. */
export function loadRenderer(format: Format): Promise<Renderer> {
  return LOADERS[format]();
}

/** As `render`, with no more code loaded than this plan needs. */
export async function renderLazily(plan: Plan, options: RenderOptions & { readonly format: Format }): Promise<string> {
  const { format } = options;
  const renderer = drawsComparison(plan, format)
    ? (await import('./comparison/render.js')).renderComparison
    : await loadRenderer(format);
  return renderer(asDrawn(plan, format), options);
}
