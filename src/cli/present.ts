import path from 'node:path';
import { fileError } from '../host/files.js';
import { writeOutput } from '../host/output-file.js';
import { exitCodeOf, trippedGates } from '../plan/gates.js';
import type { Plan } from '../plan/types.js';
import { loadRenderer, renderLazily } from '../report/load.js';
import { visible } from '../report/visible.js';
import type { Io } from './command.js';
import type { CommandOptions } from './options.js';

/** Prints the plan, or how it differs from an approved one; saves it if asked to; and gives the exit code. */
export async function present(plan: Plan, options: CommandOptions, io: Io): Promise<number> {
  const { approved } = options;
  const answer = approved ? (await import('../comparisons/expect/expect.js')).comparedWith(approved, plan) : plan;
  await io.stdout(await renderLazily(answer, options.render));
  await savePlan(plan, options, io);
  reportTripped(plan, options, io);
  return exitCodeOf(answer, options);
}

/** Names the gates that tripped, for formats that have no place for them. Returns whether any did. */
export function reportTripped(plan: Plan, options: CommandOptions, io: Io): boolean {
  const tripped = trippedGates(plan, options);
  if (tripped.length > 0) io.stderr(`kplan: --fail-on tripped: ${visible(tripped.join(', '))}\n`);
  return tripped.length > 0;
}

export async function savePlan(plan: Plan, { out }: CommandOptions, io: Io): Promise<void> {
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
