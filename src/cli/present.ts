import path from 'node:path';
import { fileError } from '../host/files.js';
import { writeOutput } from '../host/output-file.js';
import { exitCodeOf, trippedGates } from '../plan/gates.js';
import type { Plan } from '../plan/types.js';
import { loadRenderer } from '../report/load.js';
import type { Io } from './command.js';
import type { Options } from './options.js';

/** Prints the plan, saves it if asked to, and gives the exit code. */
export async function present(plan: Plan, options: Options, io: Io): Promise<number> {
  await io.stdout((await loadRenderer(options.render.format))(plan, options.render));
  await savePlan(plan, options, io);
  const tripped = trippedGates(plan, options.failOn ?? []);
  if (tripped.length > 0) io.stderr(`kplan: --fail-on tripped: ${tripped.join(', ')}\n`);
  return exitCodeOf(plan, options);
}

export async function savePlan(plan: Plan, { out }: Options, io: Io): Promise<void> {
  if (out === undefined) return;
  const json = (await loadRenderer('json'))(plan, {});
  // Standard output may be a socket, which cannot be opened by name.
  if (out === '/dev/stdout') return io.stdout(json);
  try {
    await writeOutput(path.resolve(io.cwd, out), json, io);
  } catch (error) {
    throw fileError(`--out ${out}`, error);
  }
}
