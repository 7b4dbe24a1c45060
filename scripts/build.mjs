// Bundles the programs into dist/ and the library into dist/lib/. With --types, also writes the library's declarations.
import { isAscii } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { bundleForBrowser, SCRIPT_SUFFIX } from './lib/page-script.mjs';
import { rehearse } from './lib/rehearsal.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const inDist = (file) => path.join(root, 'dist', file);
const manifest = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));

// `import text from './file?raw'` gives a file's text, as it does under Vitest.
const textImports = {
  name: 'text-imports',
  setup({ onLoad }) {
    onLoad({ filter: /\.(css|ts)$/ }, async (file) => {
      if (file.suffix === '?raw') return { contents: fs.readFileSync(file.path), loader: 'text' };
      if (file.suffix === SCRIPT_SUFFIX) return { contents: await bundleForBrowser(file.path), loader: 'text' };
    });
  },
};

const bundle = (entry, options) =>
  build({
    absWorkingDir: root,
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    target: 'node20',
    external: Object.keys(manifest.dependencies),
    plugins: [textImports],
    logLevel: 'warning',
    ...options,
  });

/** CommonJS starts faster than ES modules. What is imported dynamically still runs only when it is asked for. */
async function buildPrograms() {
  const { metafile } = await bundle('src/bin/programs.ts', {
    outfile: inDist('programs.js'),
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: "'use strict'; const bundleUrl = require('node:url').pathToFileURL(__filename).href;" },
    // Every byte is read at every start. The map gives KPLAN_DEBUG's stack traces their names back.
    minify: true,
    sourcemap: true,
    sourcesContent: false,
    lineLimit: 200,
    metafile: true,
  });
  for (const name of [...Object.keys(manifest.bin), 'helm-plan']) {
    await bundle('src/bin/launcher.ts', {
      outfile: inDist(`${name}.js`),
      format: 'cjs',
      define: { PROGRAM: `"${name}"` },
    });
    fs.chmodSync(inDist(`${name}.js`), 0o755);
  }
  fs.writeFileSync(inDist('package.json'), '{ "type": "commonjs" }\n');
  return Object.keys(metafile.inputs);
}

/**
 * V8's compiled form of the programs, which the launcher uses under this very version of V8. It holds the functions
 * that a rehearsal runs: to load the rest too would take longer than to compile the few that a command needs.
 */
async function precompile() {
  const filename = inDist('programs.js');
  const bytes = fs.readFileSync(filename);
  if (!isAscii(bytes)) throw new Error('The launcher reads the bundle as ASCII. Escape the character in the source.');
  const script = new Script(Module.wrap(bytes.toString()), { filename: 'programs.js' });
  const bundled = { exports: {} };
  script.runInThisContext()(bundled.exports, Module.createRequire(filename), bundled, filename, inDist(''));
  await rehearse(bundled.exports.main);
  fs.writeFileSync(inDist(`programs-${process.arch}-${process.versions.v8}.bin`), script.createCachedData());
}

async function buildLibrary() {
  await bundle('src/index.ts', {
    outdir: inDist('lib'),
    format: 'esm',
    splitting: true,
    // Bundled CommonJS libraries call require() for Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  });
  fs.writeFileSync(inDist('lib/package.json'), '{ "type": "module" }\n');
  if (!process.argv.includes('--types')) return;
  const tsc = Module.createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const flags = ['--declaration', '--emitDeclarationOnly', '--noCheck', '--outDir', 'dist/lib/types'];
  execFileSync(process.execPath, [tsc, ...flags], { cwd: root, stdio: 'inherit' });
}

function writeNotices(inputs) {
  const bundled = inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  const notices = [...new Set(bundled)].sort().map((folder) => {
    const licence = fs.readdirSync(path.resolve(root, folder)).find((file) => /^licen[cs]e/i.test(file));
    const text = licence ? fs.readFileSync(path.resolve(root, folder, licence), 'utf8') : '';
    return `# ${folder.split('node_modules/').at(-1)}\n\n${text}`;
  });
  fs.writeFileSync(inDist('THIRD-PARTY-LICENSES.txt'), notices.join('\n'));
}

fs.rmSync(inDist(''), { recursive: true, force: true });
const inputs = await buildPrograms();
await precompile();
await buildLibrary();
writeNotices(inputs);
