#!/usr/bin/env node
// Starts one of the programs. Compiling the bundle would be most of a short run, so the build does that ahead of time.
import { existsSync, readFileSync } from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import { Script } from 'node:vm';
import { parentPort, Worker } from 'node:worker_threads';
import type * as Bundle from './programs.js';

/** Set by the build. */
declare const PROGRAM: Bundle.ProgramName;

function loadBundle(): typeof Bundle {
  const filename = path.join(__dirname, 'programs.js');
  const load = Module.createRequire(filename);
  if (process.env.KPLAN_DEBUG) {
    process.setSourceMapsEnabled(true);
    return load(filename) as typeof Bundle;
  }
  const compiled = path.join(__dirname, `programs-${process.arch}-${process.versions.v8}.bin`);
  if (!existsSync(compiled)) {
    // Built under another Node. From version 22, Node can keep a cache of its own.
    (Module as { enableCompileCache?: () => void }).enableCompileCache?.();
    return load(filename) as typeof Bundle;
  }
  // The build checks that it is ASCII, which is read in half the time this way.
  const script = new Script(Module.wrap(readFileSync(filename, 'latin1')), {
    filename,
    cachedData: readFileSync(compiled),
  });
  const bundle = { exports: {} };
  (script.runInThisContext() as (...scope: unknown[]) => void)(bundle.exports, load, bundle, filename, __dirname);
  return bundle.exports as typeof Bundle;
}

if (parentPort) {
  void loadBundle().runNamedProgram(PROGRAM, process.argv.slice(2), parentPort);
} else {
  // The thread boots while the supervisor's code is loaded.
  const worker = new Worker(__filename, { argv: process.argv.slice(2), stdout: true, stderr: true });
  void import('../cli/supervisor.js').then(({ supervise }) => supervise(worker));
}
