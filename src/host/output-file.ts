// Writes to a path that the user names, whatever stands there.
import fs from 'node:fs';
import path from 'node:path';
import type { Host } from './host.js';
import { writeAtomically } from './temporary.js';

/** These stand for a file that is open already. To replace it would cut off whoever else writes to it. */
const OPEN_FILE = /^\/(dev\/(stdout|stderr|fd\/\d+)|proc\/\w+\/fd\/\d+)$/;

/** A regular file appears whole or not at all, also behind a link. A pipe or a device is written to, and stays. */
export async function writeOutput(file: string, content: string, host: Pick<Host, 'noteLeftover'>): Promise<void> {
  // This also refuses a circle of links, before they are followed.
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (OPEN_FILE.test(file) || (stats && !stats.isFile())) return fs.promises.appendFile(file, content);
  const isLink = fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink) return writeAtomically(file, content, host);
  return writeOutput(path.resolve(fs.realpathSync(path.dirname(file)), fs.readlinkSync(file)), content, host);
}
