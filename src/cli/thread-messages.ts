// What the two threads of the process tell each other. See supervisor.ts.
import type { Leftover, Progress } from '../host/host.js';

/** The first message to the working thread. */
export interface Start {
  readonly interactive: boolean;
  readonly stdoutIsTerminal: boolean;
  readonly showsProgress: boolean;
}

/** Each is answered. */
export type Question = { readonly type: 'write-stdout'; readonly bytes: Uint8Array } | { readonly type: 'read-stdin' };

export type ToSupervisor =
  | (Question & { readonly id: number })
  | { readonly type: 'write-stderr'; readonly text: string }
  | { readonly type: 'progress'; readonly progress: Progress }
  | { readonly type: 'leftover'; readonly id: number; readonly leftover: Leftover }
  | { readonly type: 'cleared'; readonly id: number }
  | { readonly type: 'finished'; readonly code: number };

export interface Answer {
  readonly type: 'answer';
  readonly id: number;
  readonly bytes?: Uint8Array;
  readonly failure?: { readonly code: string; readonly message: string; readonly hint: string | undefined };
}

export type ToWorker = Answer | { readonly type: 'stop'; readonly signal: string };
