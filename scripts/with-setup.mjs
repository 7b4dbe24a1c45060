// Runs a script of this project from a fresh clone: installs the dependencies if they are missing, and builds.
// Usage: node scripts/with-setup.mjs SCRIPT [ARGUMENT...]
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { installIfMissing } from './lib/dependencies.mjs';
import { buildIfStale, ROOT } from './lib/project.mjs';

installIfMissing();
buildIfStale();

// The script runs in this process, so that signals and the exit code are its own.
const script = path.resolve(ROOT, process.argv[2]);
process.argv.splice(1, 2, script);
await import(pathToFileURL(script));
