import { readBytes } from '../host/files.js';
import type { Host } from '../host/host.js';
import { LIMITS } from '../objects/limits.js';
import { decodeText } from '../objects/text.js';
import { parsePlan } from '../plan/saved.js';
import type { Plan } from '../plan/types.js';

/** `-` is standard input. */
export async function readSavedPlan(file: string, host: Host): Promise<Plan> {
  if (file === '-') return parsePlan(decodeText(await host.readStdin()), 'standard input');
  return parsePlan(decodeText(await readBytes(file, host, LIMITS.savedPlanBytes)), file);
}
