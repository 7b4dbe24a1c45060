export type Environment = Readonly<Record<string, string | undefined>>;

/** All that planning knows of the process around it. Nothing outside `bin/`, `cli/` and `index.ts` reads `process` for these. */
export interface Host {
  /** Programs that are started leave the processors to work that is needed sooner. */
  readonly runsInBackground?: boolean;
  readonly env: Environment;
  readonly cwd: string;
  /** Aborts on Ctrl-C, a time limit or a caller's cancellation. Its reason is what gets thrown. */
  readonly signal: AbortSignal;
  /** All of standard input. Every call gives the same bytes. */
  readonly readStdin: () => Promise<Uint8Array>;
  /** Whether someone is at a terminal, and so can answer a login prompt. */
  readonly interactive: boolean;
  /** Says what is being waited for. Shown only on a terminal, and only once the wait is long. */
  readonly progress: (progress: Progress) => void;
  /** Names something to clear away if the work is cut off. Call the result once it is gone. */
  readonly noteLeftover?: (leftover: Leftover) => () => void;
  /** The same object for all the clusters that one run plans, as a key to the work that they share. */
  readonly fanOut?: object;
  /** Called before WebAssembly is compiled. Only a process that kplan has to itself may be tuned. */
  readonly tuneForWasm?: () => void;
}

/** A temporary file or folder, or a program that is running. */
export type Leftover = { readonly path: string } | { readonly pid: number };

export interface Progress {
  readonly activity: string;
  readonly done?: number;
  readonly total?: number;
}
