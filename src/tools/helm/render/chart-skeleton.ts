// The files of a chart, and of its subcharts, that decide what an install takes from `crds/`.
import fs from 'node:fs';
import path from 'node:path';
import { readBytes, statsOf } from '../../../host/files.js';
import { limitExceeded } from '../../../objects/limits.js';
import { readArchive } from '../../../sources/archive.js';

/** A path from the chart's root, and the content. */
type ChartEntry = readonly [name: string, content: Buffer];

const DECIDING = /^(charts\/[^/]+\/)*(Chart\.yaml|values\.yaml|requirements\.yaml|crds\/.+|charts\/[^/]+\.tgz)$/;
const LEADING_TO_THOSE = /^(charts\/[^/]+\/)*(charts|charts\/[^/]+|crds|crds\/.+)$/;
const IN_CRDS = /^(charts\/[^/]+\/)*crds\//;
const PACKED_SUBCHART = /^(charts\/[^/]+\/)*charts\/[^/]+\.tgz$/;
/** Ends a walk that a link, or an archive that holds itself, would keep going. */
const MOST_FOLDERS_DEEP = 40;

/** Of a folder or an archive. Packed subcharts are unpacked. */
export async function skeletonOf(location: string): Promise<ChartEntry[]> {
  if (!fs.statSync(location).isDirectory()) return inArchive(await readBytes(location, { cwd: '' }), '', location);
  return inFolder(location, '');
}

export function hasDefinitions(skeleton: readonly ChartEntry[]): boolean {
  return skeleton.some(([name]) => IN_CRDS.test(name));
}

async function inFolder(root: string, folder: string): Promise<ChartEntry[]> {
  checkDepth(folder, root);
  const entries = fs.readdirSync(path.join(root, folder)).map(async (entry): Promise<ChartEntry[]> => {
    const name = path.posix.join(folder, entry);
    const isDeciding = DECIDING.test(name) || name === '.helmignore';
    if (!isDeciding && !LEADING_TO_THOSE.test(name)) return [];
    const stats = statsOf(path.join(root, name));
    if (stats?.isDirectory()) return inFolder(root, name);
    return isDeciding && stats?.isFile() ? unpacked([name, await readBytes(name, { cwd: root })], root) : [];
  });
  return (await Promise.all(entries)).flat();
}

/** An archive holds the chart in one folder, whose name does not count. */
async function inArchive(bytes: Buffer, folder: string, source: string): Promise<ChartEntry[]> {
  checkDepth(folder, source);
  const entries = [...(await readArchive(bytes, source))]
    .map(([name, content]): ChartEntry => [path.posix.join(folder, name.slice(name.indexOf('/') + 1)), content])
    .filter(([name]) => DECIDING.test(name));
  return (await Promise.all(entries.map((entry) => unpacked(entry, source)))).flat();
}

async function unpacked([name, content]: ChartEntry, source: string): Promise<ChartEntry[]> {
  // Helm passes over a subchart whose name begins like this.
  if (!PACKED_SUBCHART.test(name) || /^[._]/.test(path.posix.basename(name))) return [[name, content]];
  return inArchive(content, `${name}-unpacked`, source);
}

function checkDepth(folder: string, source: string): void {
  if (folder.split('/').length > MOST_FOLDERS_DEEP) {
    throw limitExceeded(source, `${MOST_FOLDERS_DEEP} levels of folders`);
  }
}
