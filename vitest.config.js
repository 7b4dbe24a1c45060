import os from 'node:os';
import { defineConfig } from 'vitest/config';
import { bundleForBrowser, SCRIPT_SUFFIX } from './scripts/lib/page-script.mjs';
import { LongestFirst } from './test/support/sequencer.js';

const pageScript = {
  name: 'page-script',
  enforce: 'pre',
  async load(id) {
    if (!id.endsWith(SCRIPT_SUFFIX)) return undefined;
    return `export default ${JSON.stringify(await bundleForBrowser(id.slice(0, -SCRIPT_SUFFIX.length)))};`;
  },
};

// Without `css`, the page's style sheet would be imported as empty text.
const project = (name, options) => ({
  plugins: [pageScript],
  test: { name, css: true, include: [`test/${name}/**/*.test.js`], ...options },
});

// Time-outs only catch hangs, and are generous so that a busy machine does not fail a test.
export default defineConfig({
  test: {
    // Each end-to-end file runs an API server of its own, at about 400 MB.
    maxWorkers: Math.min(4, Math.max(2, os.availableParallelism())),
    minWorkers: 1,
    sequence: { sequencer: LongestFirst },
    reporters: ['default', './test/support/skip-reporter.js'],
    coverage: { include: ['src/**/*.ts'], reporter: ['text', 'html'] },
    projects: [
      project('unit', { testTimeout: 60_000 }),
      project('e2e', { globalSetup: 'test/support/global-setup.js', testTimeout: 240_000, hookTimeout: 240_000 }),
    ],
  },
});
