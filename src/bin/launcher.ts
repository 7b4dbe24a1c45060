#!/usr/bin/env node
// Starts one of the programs. Compiling the bundle would be most of a short run, so the build does that ahead of time.
import fs from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import { Script } from 'node:vm';
import type * as Bundle from './programs.js';

/** Set by the build. */
declare const PROGRAM: string;

function loadBundle(): typeof Bundle {
  const filename = path.join(__dirname, 'programs.js');
  const load = Module.createRequire(filename);
  const compiled = path.join(__dirname, `programs-${process.arch}-${process.versions.v8}.bin`);
  if (!fs.existsSync(compiled)) {
    // Built under another Node. From version 22, Node can keep a cache of its own.
    (Module as { enableCompileCache?: () => void }).enableCompileCache?.();
    return load(filename) as typeof Bundle;
  }
  const script = new Script(Module.wrap(fs.readFileSync(filename, 'utf8')), {
    filename,
    cachedData: fs.readFileSync(compiled),
  });
  const bundle = { exports: {} };
  (script.runInThisContext() as (...scope: unknown[]) => void)(bundle.exports, load, bundle, filename, __dirname);
  return bundle.exports as typeof Bundle;
}

void loadBundle().PROGRAMS[PROGRAM]?.(process.argv.slice(2));
