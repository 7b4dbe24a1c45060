// The process's standard streams.
import { addAbortSignal } from 'node:stream';
import { readAll } from '../host/files.js';
import { KplanError, messageOf, systemCodeOf } from '../objects/errors.js';

function ignore(): void {}

/** Without a listener, a failed write would end the process with a stack trace. */
export function quiet(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  return stream.off('error', ignore).on('error', ignore);
}

export function readStdin(signal: AbortSignal): Promise<Uint8Array> {
  return readAll(addAbortSignal(signal, process.stdin), 'standard input');
}

/** A reader that has seen enough, such as `head`, is no error. */
export function writeStdout(bytes: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    quiet(process.stdout).write(bytes, (error) => {
      if (!error || ['EPIPE', 'ERR_STREAM_DESTROYED'].includes(systemCodeOf(error) ?? '')) resolve();
      else reject(new KplanError('output-failed', `cannot write the output: ${messageOf(error)}`, { cause: error }));
    });
  });
}
