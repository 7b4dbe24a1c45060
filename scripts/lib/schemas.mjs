// What schemas/ should hold.
import { build } from 'esbuild';
import { ROOT } from './project.mjs';

const ENTRY = `
  export { planSchema } from './src/plan/saved-shape.ts';
  export { configSchema } from './src/rules/config.ts';
`;

/** The text of each file, by its name. */
export async function schemaFiles() {
  // Node cannot import TypeScript, so the source is bundled first.
  const { outputFiles } = await build({
    stdin: { contents: ENTRY, resolveDir: ROOT },
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  });
  const source = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  const textOf = (schema) => `${JSON.stringify(schema, undefined, 2)}\n`;
  return { 'plan.schema.json': textOf(source.planSchema()), 'config.schema.json': textOf(source.configSchema()) };
}
