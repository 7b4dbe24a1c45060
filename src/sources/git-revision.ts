// Files as they were at a Git revision. They are checked out into a temporary folder, through an index of its own, so
// the repository is left as it is and none of its hooks runs.
import fs from 'node:fs';
import path from 'node:path';
import { usageError } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import { runProgram } from '../host/programs.js';
import { withTempFolder } from '../host/temporary.js';
import { KplanError } from '../objects/errors.js';
import { isFolder } from './folders.js';

export type InputReader<T> = (inputs: readonly string[], host: Host) => Promise<T>;

export interface Revisions<T> {
  readonly current: T[];
  readonly former: T[];
}

/** Reads files and folders as they are, and as they were. One that exists on only one side counts as empty on the other. */
export async function readAtRevisionToo<T>(
  inputs: readonly string[],
  revision: string,
  read: InputReader<T[]>,
  host: Host,
): Promise<Revisions<T>> {
  const current: T[] = [];
  const former: T[] = [];
  for (const input of inputs) {
    if (input === '-' || /^https?:\/\//.test(input)) {
      throw usageError('--base needs files or folders of a Git checkout', 'Give no URL and no - with it.');
    }
    const earlier = await readAtRevision(input, revision, read, host);
    const isDeleted = earlier !== undefined && !/[*?]/.test(input) && !fs.existsSync(path.resolve(host.cwd, input));
    former.push(...(earlier ?? []));
    if (!isDeleted) current.push(...(await read([input], host)));
  }
  return { current, former };
}

/** Undefined if the revision has no such path. */
function readAtRevision<T>(input: string, revision: string, read: InputReader<T>, host: Host): Promise<T | undefined> {
  const location = path.resolve(host.cwd, input);
  const folder = nearestFolder(location);
  return withTempFolder(host, async (temporary) => {
    const git = async (args: readonly string[], fault: string, stdin?: string): Promise<string> => {
      const env = { GIT_INDEX_FILE: path.join(temporary, 'index') };
      const program = { command: 'git', args, env, input: stdin, ifMissing: '--base needs git on the PATH.' };
      const { status, stdout, stderr } = await runProgram(program, { ...host, cwd: folder });
      if (status === 0) return stdout;
      throw new KplanError('git-failed', [`--base: ${fault}`, stderr.trim()].filter(Boolean).join(': '), {
        hint: 'Run kplan in a checkout that has that revision. In CI, fetch it first: git fetch origin BRANCH',
      });
    };
    const prefix = (await git(['rev-parse', '--show-prefix'], `${input} is in no Git checkout`)).replace(/\n$/, '');
    const commit = await git(
      ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`],
      `there is no revision ${revision}`,
    );
    await git(['read-tree', '--no-sparse-checkout', commit.trim()], `cannot read ${revision}`);
    const relative = path.relative(folder, location) || '.';
    const names = await git(['ls-files', '-z', '--', relative], `cannot list ${input}`);
    if (names === '') return undefined;
    const tree = path.join(temporary, 'tree');
    await git(['checkout-index', '-z', '--stdin', `--prefix=${tree}${path.sep}`], `cannot check out ${input}`, names);
    return read([path.join(prefix, relative)], { ...host, cwd: tree }).catch((error: unknown) => {
      throw error instanceof KplanError
        ? new KplanError(error.code, `at ${revision}: ${error.message}`, { hint: error.hint })
        : error;
    });
  });
}

function nearestFolder(location: string): string {
  return isFolder(location) ? location : nearestFolder(path.dirname(location));
}
