import fs from 'node:fs';
import path from 'node:path';
import { fileError, readText } from '../host/files.js';
import type { Host } from '../host/host.js';
import { KplanError } from '../objects/errors.js';
import { parseManifests, type Manifest } from '../objects/manifests.js';
import { compareText, decodeText, matchesGlob } from '../objects/text.js';
import { isFolder } from './folders.js';

export interface InputText {
  readonly text: string;
  readonly source: string;
}

export interface InputOptions {
  readonly recursive: boolean;
  /** Of the files taken from a folder. A file that is named outright may have any. */
  readonly extensions?: readonly string[];
}

const EXTENSIONS = ['.json', '.yaml', '.yml'];

/** The text of files, folders, URLs and `-` for standard input, in the order in which kubectl visits them. */
export async function readInputs(inputs: readonly string[], options: InputOptions, host: Host): Promise<InputText[]> {
  const texts: InputText[] = [];
  for (const input of inputs) {
    if (input === '-') {
      texts.push({ text: decodeText(await host.readStdin()), source: 'standard input' });
    } else if (/^https?:\/\//.test(input)) {
      const { download, publicUrl } = await import('../host/net/download.js');
      texts.push({ text: decodeText(await download(input, host)), source: publicUrl(input) });
    } else {
      const files = expandPattern(input, host.cwd).flatMap((match) => filesAt(match, options, host.cwd));
      for (const file of files) texts.push({ text: await readText(file, host), source: file });
    }
  }
  return texts;
}

export async function readManifests(inputs: readonly string[], options: InputOptions, host: Host): Promise<Manifest[]> {
  return (await readInputs(inputs, options, host)).flatMap(({ text, source }) => parseManifests(text, source));
}

/** As kubectl expands `*` and `?`: only in a path that does not exist as written. */
export function expandPattern(input: string, cwd: string): string[] {
  if (!/[*?]/.test(input) || fs.existsSync(path.resolve(cwd, input))) return [input];
  const matches = expandPattern(path.dirname(input), cwd).flatMap((folder) =>
    namesIn(path.resolve(cwd, folder))
      .filter((name) => matchesGlob(path.basename(input), name))
      .sort(compareText)
      .map((name) => path.join(folder, name)),
  );
  return matches.length > 0 ? matches : [input];
}

function namesIn(folder: string): string[] {
  if (!isFolder(folder)) return [];
  try {
    return fs.readdirSync(folder);
  } catch (error) {
    throw fileError(folder, error);
  }
}

function filesAt(input: string, options: InputOptions, cwd: string): string[] {
  try {
    if (!fs.statSync(path.resolve(cwd, input)).isDirectory()) return [input];
    const entries = fs
      .readdirSync(path.resolve(cwd, input), { withFileTypes: true })
      .sort((a, b) => compareText(a.name, b.name));
    return entries.flatMap((entry) => {
      const file = path.join(input, entry.name);
      if (entry.isDirectory()) return options.recursive ? filesAt(file, options, cwd) : [];
      return (options.extensions ?? EXTENSIONS).includes(path.extname(file)) ? [file] : [];
    });
  } catch (error) {
    throw error instanceof KplanError ? error : fileError(input, error);
  }
}
