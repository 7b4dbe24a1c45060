// The main thread: streams, signals and the exit code. Node tells only this thread of a signal, and only when it is
// idle, so all the work is done on another.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isatty } from 'node:tty';
import type { Worker } from 'node:worker_threads';
import type { Leftover } from '../host/host.js';
import { KplanError, messageOf } from '../objects/errors.js';
import { progressLine } from './progress.js';
import { quiet, readStdin, writeStdout } from './streams.js';
import type { Answer, Question, Start, ToSupervisor, ToWorker } from './thread-messages.js';

const SIGNAL_EXITS = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 } as const;
type Signal = keyof typeof SIGNAL_EXITS;

/** For the work to wind itself up, and then for its thread to halt. Together they stay well within a second. */
const WIND_UP_MS = 500;
const HALT_MS = 150;

const ERASE_PROGRESS: readonly ToSupervisor['type'][] = ['write-stdout', 'write-stderr', 'finished'];

/** `worker` runs process.ts. */
export function supervise(worker: Worker): void {
  const start: Start = {
    interactive: isatty(0) && isatty(2),
    stdoutIsTerminal: isatty(1),
    showsProgress: isatty(2) && process.env.TERM !== 'dumb',
  };
  worker.postMessage(start);
  const tell = (message: ToWorker): void => worker.postMessage(message);
  const stderr = quiet(process.stderr);
  const progress = start.showsProgress ? progressLine(stderr) : undefined;
  const leftovers = new Map<number, Leftover>();
  const ending = new AbortController();
  let signalled: Signal | undefined;

  const receive = (message: ToSupervisor): void => {
    if (ERASE_PROGRESS.includes(message.type)) progress?.clear();
    switch (message.type) {
      case 'progress':
        progress?.update(message.progress);
        break;
      case 'leftover':
        leftovers.set(message.id, message.leftover);
        break;
      case 'cleared':
        leftovers.delete(message.id);
        break;
      case 'write-stderr':
        stderr.write(message.text);
        break;
      case 'write-stdout':
      case 'read-stdin':
        void answer(message, message.id, ending.signal).then(tell);
        break;
      case 'finished':
        // A command that ends well on a signal, as the controller does, has not failed.
        process.exitCode = signalled && message.code !== 0 ? SIGNAL_EXITS[signalled] : message.code;
        ending.abort();
    }
  };
  worker.on('message', receive);
  worker.stderr.on('data', (chunk: Buffer) => stderr.write(chunk));
  worker.on('error', (error) => {
    receive({ type: 'write-stderr', text: `kplan: internal error: ${messageOf(error)}\n` });
    receive({ type: 'finished', code: 1 });
  });
  worker.on('exit', () => clearAway(leftovers));

  const endNow = async (signal: Signal): Promise<void> => {
    const hasHalted = await Promise.race([worker.terminate().then(() => true), sleep(HALT_MS, false)]);
    progress?.clear();
    clearAway(leftovers);
    // Exiting waits for the thread, which may be stuck in the system; the signal's own effect does not.
    if (!hasHalted) process.removeAllListeners(signal).kill(process.pid, signal);
    process.exit(process.exitCode ?? SIGNAL_EXITS[signal]);
  };
  for (const signal of Object.keys(SIGNAL_EXITS) as Signal[]) {
    process.on(signal, () => {
      const isRepeated = signalled !== undefined;
      signalled = signal;
      tell({ type: 'stop', signal });
      ending.abort();
      setTimeout(() => void endNow(signal), isRepeated ? 0 : WIND_UP_MS).unref();
    });
  }
}

async function answer(question: Question, id: number, ending: AbortSignal): Promise<Answer> {
  try {
    ending.throwIfAborted();
    if (question.type === 'read-stdin') return { type: 'answer', id, bytes: await readStdin(ending) };
    await writeStdout(question.bytes);
    return { type: 'answer', id };
  } catch (error) {
    const known = error instanceof KplanError ? error : undefined;
    const failure = { code: known?.code ?? 'file-unreadable', message: messageOf(error), hint: known?.hint };
    return { type: 'answer', id, failure };
  }
}

/** Programs first, since they may be writing to the files. */
function clearAway(leftovers: Map<number, Leftover>): void {
  const all = [...leftovers.values()];
  leftovers.clear();
  for (const leftover of all) if ('pid' in leftover) attempt(() => process.kill(leftover.pid, 'SIGKILL'));
  for (const leftover of all) {
    if ('path' in leftover) attempt(() => fs.rmSync(leftover.path, { recursive: true, force: true, maxRetries: 2 }));
  }
}

/** One that is gone already, or will not go, must not keep the others from going. */
function attempt(removal: () => unknown): void {
  try {
    removal();
  } catch {
    return;
  }
}
