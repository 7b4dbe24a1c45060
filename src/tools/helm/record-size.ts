import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { asWarning, problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';

const RECORD_LIMIT = 1_048_576;
/** Go's gzip and Node's differ a little, and the stored record is not quite the dry run's. */
const MARGIN = 0.01;

/** Helm's dry run passes a record that is too large to store. `json` is the record before compression. */
export async function sizeProblems(json: string): Promise<Problem[]> {
  const stored = async (level: number): Promise<number> =>
    Math.ceil((await promisify(gzip)(json, { level })).length / 3) * 4;
  const isSafe = (size: number): boolean => size < RECORD_LIMIT * (1 - MARGIN);
  if (isSafe((Buffer.byteLength(json) * 4) / 3) || isSafe(await stored(4))) return [];
  const size = await stored(9);
  if (isSafe(size)) return [];
  const message = `the release record would take about ${size} bytes, and the limit is ${RECORD_LIMIT}`;
  const problem = problemOf('release-too-large', message, {
    hint: 'Leave files out of the chart with .helmignore, or split it.',
  });
  return [size > RECORD_LIMIT * (1 + MARGIN) ? problem : asWarning(problem)];
}
