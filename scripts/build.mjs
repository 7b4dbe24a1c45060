// Bundles the programs and the library into dist/. With --types, also writes the library's declarations.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = path.join(root, 'dist');
const manifest = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));

// Each file in src/bin/ is a program or a worker, and becomes dist/<name>.js.
const programs = fs.readdirSync(path.join(root, 'src/bin')).map((file) => [path.parse(file).name, `src/bin/${file}`]);

// `import text from './file?raw'` gives a file's text, as it does under Vitest.
const rawText = {
  name: 'raw-text',
  setup({ onLoad }) {
    onLoad({ filter: /\.(css|js)$/ }, (file) =>
      file.suffix === '?raw' ? { contents: fs.readFileSync(file.path), loader: 'text' } : undefined,
    );
  },
};

fs.rmSync(dist, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: { index: 'src/index.ts', ...Object.fromEntries(programs) },
  outdir: dist,
  bundle: true,
  // Every dynamic import becomes a file of its own, so a command loads only what it uses.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: Object.keys(manifest.dependencies),
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  plugins: [rawText],
  metafile: true,
  logLevel: 'warning',
});
for (const bin of Object.values(manifest.bin)) {
  if (fs.existsSync(path.join(root, bin))) fs.chmodSync(path.join(root, bin), 0o755);
}

const bundled = Object.keys(metafile.inputs).flatMap(
  (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
);
const notices = [...new Set(bundled)].sort().map((folder) => {
  const licence = fs.readdirSync(path.resolve(root, folder)).find((file) => /^licen[cs]e/i.test(file));
  const text = licence ? fs.readFileSync(path.resolve(root, folder, licence), 'utf8') : '';
  return `# ${folder.split('node_modules/').at(-1)}\n\n${text}`;
});
fs.writeFileSync(path.join(dist, 'THIRD-PARTY-LICENSES.txt'), notices.join('\n'));

if (process.argv.includes('--types')) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const flags = ['--declaration', '--emitDeclarationOnly', '--noCheck', '--outDir', 'dist/types'];
  execFileSync(process.execPath, [tsc, ...flags], { cwd: root, stdio: 'inherit' });
}
