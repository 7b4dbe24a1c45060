// The real jq, compiled to WebAssembly, on a thread of its own so that a program that never ends can be stopped.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import type { Host } from './host.js';
import { untilAborted, withTimeLimit, type TimeLimit } from './time-limit.js';

export interface JqOutput {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number;
}

/** Runs a program over JSON text, with compact output. jq sees no file and no environment variable. */
export type RunJq = (program: string, input: string, limit: TimeLimit) => Promise<JqOutput>;

type JqHost = Pick<Host, 'signal' | 'tuneForWasm'>;

/** Text rather than a file, so that it is found wherever this module is bundled. */
const WORKER = `
  import('node:worker_threads').then(async ({ parentPort, workerData }) => {
    const jq = await (await import('node:module')).createRequire(workerData)(workerData).loadJq();
    parentPort.on('message', ({ program, input }) => parentPort.postMessage(jq.raw(input, program, ['-c'])));
  });`;
const IDLE_MS = 30_000;

/** The thread starts on first use, keeps no process alive, and ends when it has been idle for a while. */
export function jqRunner(host: JqHost): RunJq {
  const oneAtATime = pLimit(1);
  let worker: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;
  const stop = (): void => {
    void worker?.terminate();
    worker = undefined;
  };
  return (program, input, limit) =>
    oneAtATime(async () => {
      clearTimeout(idle);
      const thread = (worker ??= startWorker(host));
      try {
        // The space keeps a program that starts with a dash from being read as a flag.
        thread.postMessage({ program: ` ${program}`, input });
        const [output] = await withTimeLimit(host, limit, ({ signal }) =>
          untilAborted(once(thread, 'message'), signal),
        );
        thread.unref();
        idle = setTimeout(stop, IDLE_MS).unref();
        return output as JqOutput;
      } catch (error) {
        stop();
        throw error;
      }
    });
}

function startWorker(host: JqHost): Worker {
  host.tuneForWasm?.();
  const workerData = createRequire(import.meta.url).resolve('jq-wasm');
  // Whoever is waiting gets the error; this keeps a later one from ending the process.
  return new Worker(WORKER, { eval: true, workerData, execArgv: [], env: {} }).on('error', () => {});
}
