// The working thread: runs the command line, and reaches the process through supervisor.ts.
import { once, setMaxListeners } from 'node:events';
import { createRequire } from 'node:module';
import type * as V8 from 'node:v8';
import type { MessagePort } from 'node:worker_threads';
import { KplanError } from '../objects/errors.js';
import type { Io } from './command.js';
import { main } from './main.js';
import type { Answer, Question, Start, ToSupervisor, ToWorker } from './thread-messages.js';

export async function runAsProcess(argv: readonly string[], supervisor: MessagePort): Promise<void> {
  const [{ interactive, stdoutIsTerminal, showsProgress }] = (await once(supervisor, 'message')) as [Start];
  const interruption = new AbortController();
  setMaxListeners(0, interruption.signal);
  const waiting = new Map<number, (answer: Answer) => void>();
  let lastId = 0;
  supervisor.on('message', (message: ToWorker) => {
    if (message.type === 'answer') waiting.get(message.id)?.(message);
    else interruption.abort(new KplanError('interrupted', `stopped by ${message.signal}`));
  });
  const tell = (message: ToSupervisor): void => supervisor.postMessage(message);
  const ask = async (question: Question, moved: ArrayBuffer[] = []): Promise<Uint8Array> => {
    const id = ++lastId;
    supervisor.postMessage({ ...question, id }, moved);
    const { bytes = new Uint8Array(), failure } = await new Promise<Answer>((resolve) => waiting.set(id, resolve));
    if (failure) throw new KplanError(failure.code, failure.message, { hint: failure.hint });
    return bytes;
  };

  let stdin: Promise<Uint8Array> | undefined;
  const io: Io = {
    env: process.env,
    cwd: process.cwd(),
    signal: interruption.signal,
    interactive,
    stdoutIsTerminal,
    readStdin: () => (stdin ??= ask({ type: 'read-stdin' })),
    progress: (progress) => {
      if (showsProgress) tell({ type: 'progress', progress });
    },
    noteLeftover: (leftover) => {
      const id = ++lastId;
      tell({ type: 'leftover', id, leftover });
      return () => tell({ type: 'cleared', id });
    },
    tuneForWasm,
    tuneForShortRun,
    stdout: async (text) => {
      const bytes = new TextEncoder().encode(text);
      await ask({ type: 'write-stdout', bytes }, [bytes.buffer]);
    },
    stderr: (text) => tell({ type: 'write-stderr', text }),
  };
  tell({ type: 'finished', code: await main(argv, io) });
  // Whatever is still under way is of no more use, and must not hold the process open.
  interruption.abort(new KplanError('interrupted', 'kplan has finished'));
  supervisor.unref();
}

/** Optimising jq's code takes V8 a third of a second, which the process waits out, and gains next to nothing. */
function tuneForWasm(): void {
  setEngineFlags('--no-wasm-dynamic-tiering --no-wasm-tier-up');
}

/** With inlining, V8's optimiser takes a third of a plan's processor time, and the plan ends before that has paid off. */
function tuneForShortRun(): void {
  setEngineFlags('--no-turbo-inlining');
}

/** Any of Node's own modules that is loaded after this has to be compiled anew. */
function setEngineFlags(flags: string): void {
  const v8 = createRequire(import.meta.url)('node:v8') as typeof V8;
  v8.setFlagsFromString(flags);
}
