// The only place that starts git for a checkout or a source. Nothing that it runs changes a repository of the user's.
import type { Environment, Host } from '../host/host.js';
import { runProgram, type Finished } from '../host/programs.js';
import { KplanError } from '../objects/errors.js';

export interface GitRun {
  readonly cwd: string;
  readonly env?: Environment;
}

export function runGit(args: readonly string[], { cwd, env }: GitRun, host: Host): Promise<Finished> {
  const program = {
    command: 'git',
    args: ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null', '-c', 'diff.autoRefreshIndex=true', ...args],
    // Otherwise it may rewrite the index, or fetch what a partial clone lacks.
    env: { GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', GIT_TERMINAL_PROMPT: '0', ...env },
    ifMissing: 'Install git, and put it on the PATH.',
  };
  return runProgram(program, { ...host, cwd });
}

/** Its output; undefined if it fails. */
export async function askGit(args: readonly string[], cwd: string, host: Host): Promise<string | undefined> {
  const { status, stdout } = await runGit(args, { cwd }, host);
  return status === 0 ? stdout : undefined;
}

export function gitError(what: string, { stderr }: Finished, hint?: string): KplanError {
  const reason = stderr.trim().replace(/\/\/[^/@\s]*@/g, '//');
  return new KplanError('git-failed', `${what}: ${reason}`, { hint });
}

/** `host/path`, which is the same for every way to write a repository's URL. */
export function repositoryOf(url: string): string {
  const [, server = '', rest = ''] =
    /^(?:[a-z+]+:\/\/)?(?:[^@/]*@)?([^:/]*)(?::\d+(?=\/))?[:/]?(.*)$/i.exec(url.trim()) ?? [];
  return `${server}/${rest.replace(/^\/+|(\.git)?\/*$/g, '')}`.toLowerCase();
}
