import fs from 'node:fs';
import path from 'node:path';
import { parseArguments, usageError } from '../../flags/flags.js';
import { fileError, readText } from '../../host/files.js';
import { sourceIntent } from '../../intent/from-manifests.js';
import { parseManifests, type Manifest } from '../../objects/manifests.js';
import { planWithoutCluster } from '../../planner/without-cluster.js';
import type { Io } from '../command.js';
import { PLAN_FLAGS, readOptions } from '../options.js';
import { present } from '../present.js';

/** From kplan's to diff's, which are 0 for the same, 1 for different, and more for trouble. */
const DIFF_EXIT_CODES: Readonly<Record<number, number>> = { 1: 2, 2: 1 };

/** kplan as KUBECTL_EXTERNAL_DIFF. */
export async function externalDiff(argv: readonly string[], io: Io): Promise<number> {
  const args = parseArguments(argv, PLAN_FLAGS, { command: 'KUBECTL_EXTERNAL_DIFF' });
  const [live, merged, ...extra] = args.positionals.filter((word) => word !== 'files');
  if (live === undefined || merged === undefined || extra.length > 0) {
    throw usageError(
      `KUBECTL_EXTERNAL_DIFF: unexpected ${JSON.stringify(extra[0] ?? '')}`,
      'Set it to kplan, followed by options only.',
    );
  }
  const options = await readOptions(args, io);
  const intent = sourceIntent(await objectsIn(live, io), await objectsIn(merged, io));
  const plan = await planWithoutCluster(intent, options.plan);
  const code = await present(plan, { ...options, detailedExitcode: true }, io);
  return DIFF_EXIT_CODES[code] ?? code;
}

/** kubectl writes one file for each object, with no extension, and an empty one where a side has none. */
async function objectsIn(folder: string, io: Io): Promise<Manifest[]> {
  let names: string[];
  try {
    names = fs.readdirSync(path.resolve(io.cwd, folder)).sort();
  } catch (error) {
    throw fileError(folder, error);
  }
  const manifests: Manifest[] = [];
  for (const name of names) manifests.push(...parseManifests(await readText(path.join(folder, name), io), name));
  return manifests;
}
