import os from 'node:os';
import { defineConfig } from 'vitest/config';

// Time-outs only catch hangs, and are generous so that a busy machine does not fail a test.
export default defineConfig({
  test: {
    // Each end-to-end file runs an API server of its own, at about 400 MB.
    maxWorkers: Math.min(4, Math.max(2, os.availableParallelism())),
    minWorkers: 1,
    projects: [
      { test: { name: 'unit', css: true, include: ['test/unit/**/*.test.js'], testTimeout: 60_000 } },
      {
        test: {
          name: 'e2e',
          // Without this, the page's style sheet would be imported as empty text.
          css: true,
          include: ['test/e2e/**/*.test.js'],
          globalSetup: 'test/support/global-setup.js',
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
