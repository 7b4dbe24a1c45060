// `import text from './main.ts?script'` gives a script for the browser, bundled. The build and Vitest both need it.
import { build } from 'esbuild';

export const SCRIPT_SUFFIX = '?script';

export async function bundleForBrowser(file) {
  const { outputFiles } = await build({
    entryPoints: [file],
    bundle: true,
    format: 'esm',
    target: 'es2022',
    // This also drops the comments that name each source file.
    minifyWhitespace: true,
    banner: { js: '// Runs in the browser. It sets text only, never markup.' },
    write: false,
  });
  return outputFiles[0].text;
}
