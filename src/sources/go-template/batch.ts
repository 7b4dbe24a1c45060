import { setImmediate } from 'node:timers/promises';
import { isTemplate, renderTemplates, type Template, type TemplateHost } from './render.js';

export type Render = (template: Template) => Promise<string>;

interface Waiting {
  readonly template: Template;
  readonly resolve: (text: string) => void;
  readonly reject: (error: unknown) => void;
}

/** Renders one template a call. Those asked for together, or while helm is busy, share its next run. */
export function batchingRenderer(host: TemplateHost): Render {
  const waiting: Waiting[] = [];
  let running = false;
  const drain = async (): Promise<void> => {
    running = true;
    while (waiting.length > 0) {
      await setImmediate();
      const batch = waiting.splice(0);
      const templates = batch.map(({ template }) => template);
      const results = await renderTemplates(templates, host).catch((error: Error) => batch.map(() => error));
      for (const [index, { resolve, reject }] of batch.entries()) {
        const result = results[index];
        if (typeof result === 'string') resolve(result);
        else reject(result);
      }
    }
    running = false;
  };
  return (template) =>
    new Promise((resolve, reject) => {
      if (!isTemplate(template.text)) return resolve(template.text);
      waiting.push({ template, resolve, reject });
      if (!running) void drain();
    });
}
