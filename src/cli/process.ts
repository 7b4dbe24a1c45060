// Binds the command line to the real process: streams, signals and the exit code.
import { setMaxListeners } from 'node:events';
import { createRequire } from 'node:module';
import { isatty } from 'node:tty';
import type * as V8 from 'node:v8';
import { KplanError, messageOf, systemCodeOf } from '../objects/errors.js';
import type { Io } from './command.js';
import { main } from './main.js';
import { progressLine } from './progress.js';

const SIGNAL_EXITS = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 } as const;

export async function runAsProcess(argv: readonly string[]): Promise<void> {
  const interruption = new AbortController();
  setMaxListeners(0, interruption.signal);
  let signalExit: number | undefined;
  for (const [signal, code] of Object.entries(SIGNAL_EXITS)) {
    // The first signal lets child processes and temporary files be cleaned up; a second one ends kplan at once.
    process.once(signal, () => {
      signalExit = code;
      interruption.abort(new KplanError('interrupted', `stopped by ${signal}`));
    });
  }

  const progress = isatty(2) && process.env.TERM !== 'dumb' ? progressLine(process.stderr) : undefined;
  let stdin: Promise<Uint8Array> | undefined;
  const io: Io = {
    env: process.env,
    cwd: process.cwd(),
    signal: interruption.signal,
    interactive: isatty(0) && isatty(2),
    stdoutIsTerminal: isatty(1),
    readStdin: () => (stdin ??= readStdin(interruption.signal)),
    progress: (state) => progress?.update(state),
    // Optimising jq's code takes V8 a third of a second, which the process waits out, and gains next to nothing.
    tuneForWasm: () =>
      (createRequire(import.meta.url)('node:v8') as typeof V8).setFlagsFromString(
        '--no-wasm-dynamic-tiering --no-wasm-tier-up',
      ),
    stdout: (text) => {
      progress?.clear();
      return write(text);
    },
    stderr: (text) => {
      progress?.clear();
      quiet(process.stderr).write(text);
    },
  };
  const code = await main(argv, io);
  progress?.clear();
  // A command that ends well on a signal, as the controller does, has not failed.
  process.exitCode = code === 0 ? 0 : (signalExit ?? code);
  // Whatever is still under way is of no more use, and must not hold the process open.
  interruption.abort(new KplanError('interrupted', 'kplan has finished'));
}

/** Without a listener, a failed write would end the process with a stack trace. */
function quiet(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  return stream.listenerCount('error') > 0 ? stream : stream.on('error', () => {});
}

async function readStdin(signal: AbortSignal): Promise<Uint8Array> {
  const [{ readAll }, { addAbortSignal }] = await Promise.all([import('../host/files.js'), import('node:stream')]);
  return readAll(addAbortSignal(signal, process.stdin), 'standard input');
}

/** A reader that has seen enough, such as `head`, is no error. */
function write(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    quiet(process.stdout).write(text, (error) => {
      if (!error || ['EPIPE', 'ERR_STREAM_DESTROYED'].includes(systemCodeOf(error) ?? '')) resolve();
      else reject(new KplanError('output-failed', `cannot write the output: ${messageOf(error)}`, { cause: error }));
    });
  });
}
