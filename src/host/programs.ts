import { spawn, type ChildProcess } from 'node:child_process';
import os from 'node:os';
import { KplanError, messageOf, systemCodeOf } from '../objects/errors.js';
import { limitExceeded, LIMITS, mebibytes } from '../objects/limits.js';
import type { Environment, Host } from './host.js';

export interface Program {
  readonly command: string;
  readonly args: readonly string[];
  /** Added to the host's environment; undefined removes a variable. */
  readonly env?: Environment;
  readonly input?: Uint8Array | string;
  /** Lets the program prompt on our standard error, and read our standard input too with `both`. */
  readonly terminal?: 'output' | 'both';
  /** What to tell a user who lacks the program. */
  readonly ifMissing: string;
}

export type ProgramHost = Pick<Host, 'env' | 'cwd' | 'signal' | 'noteLeftover' | 'runsInBackground'>;

export interface Finished {
  /** Null when a signal ended it. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Short, since a signal must end kplan within a second. */
const GRACE_MS = 300;

/** Runs a program to its end, whatever its status, never through a shell. An abort stops it, then rejects. */
export function runProgram(program: Program, host: ProgramHost): Promise<Finished> {
  return new Promise((resolve, reject) => {
    host.signal.throwIfAborted();
    const child = start(program, host);
    if (child.pid !== undefined && host.noteLeftover) child.on('exit', host.noteLeftover({ pid: child.pid }));
    if (child.pid !== undefined && host.runsInBackground) lowerPriority(child.pid);
    let failure: unknown;
    let killer: NodeJS.Timeout | undefined;
    const stop = (reason: unknown): void => {
      failure ??= reason;
      child.kill('SIGTERM');
      killer ??= setTimeout(() => child.kill('SIGKILL'), GRACE_MS);
      // Its own children may hold the pipes open for longer.
      child.stdout?.destroy();
      child.stderr?.destroy();
    };
    const onAbort = (): void => stop(host.signal.reason);
    host.signal.addEventListener('abort', onAbort);

    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    let bytes = 0;
    for (const name of ['stdout', 'stderr'] as const) {
      child[name]?.on('data', (chunk: Buffer) => {
        output[name].push(chunk);
        bytes += chunk.length;
        if (bytes <= LIMITS.decompressedBytes) return;
        stop(limitExceeded(`the output of ${program.command}`, mebibytes(LIMITS.decompressedBytes)));
      });
    }
    // A program may end without reading its input.
    child.stdin?.on('error', () => {}).end(program.input);
    child.on('error', (error) => (failure ??= cannotStart(program, error)));
    child.on('close', (status) => {
      clearTimeout(killer);
      host.signal.removeEventListener('abort', onAbort);
      const text = (chunks: Buffer[]): string => Buffer.concat(chunks.splice(0)).toString();
      if (failure === undefined) resolve({ status, stdout: text(output.stdout), stderr: text(output.stderr) });
      else reject(failure);
    });
  });
}

function start(program: Program, host: ProgramHost): ChildProcess {
  try {
    return spawn(program.command, program.args, {
      cwd: host.cwd,
      env: { ...host.env, ...program.env },
      stdio: [program.terminal === 'both' ? 'inherit' : 'pipe', 'pipe', program.terminal ? 'inherit' : 'pipe'],
    });
  } catch (error) {
    // Node reports the commonest failures as an event, and throws the others.
    throw cannotStart(program, error);
  }
}

function lowerPriority(pid: number): void {
  try {
    os.setPriority(pid, os.getPriority() + 5);
  } catch {
    // It has ended already, or is as low as can be.
  }
}

function cannotStart({ command, ifMissing }: Program, cause: unknown): KplanError {
  return systemCodeOf(cause) === 'ENOENT'
    ? new KplanError('program-not-found', `${command} was not found`, { hint: ifMissing, cause })
    : new KplanError('program-failed', `cannot start ${command}: ${messageOf(cause)}`, { hint: ifMissing, cause });
}

/** For what has another program start a shell script of kplan's, which Windows cannot run. */
export function checkRunsScripts(command: string, instead: string, platform = process.platform): void {
  if (platform !== 'win32') return;
  throw new KplanError('usage', `${command} needs a POSIX shell, which Windows lacks`, { hint: instead });
}
