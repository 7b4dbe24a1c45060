import type { Arguments, Flags } from '../flags/flags.js';
import type { Host } from '../host/host.js';

/** The process as a command sees it. */
export interface Io extends Host {
  /** Resolves once the text is handed on, so that large output is never cut short. */
  readonly stdout: (text: string) => Promise<void>;
  readonly stderr: (text: string) => void;
  readonly stdoutIsTerminal: boolean;
  /** Called once the code of a command that plans is loaded. */
  readonly tuneForShortRun?: () => void;
}

export interface Command {
  /** Each line follows "kplan ". */
  readonly usage: readonly string[];
  readonly description: string;
  /** Whole command lines. */
  readonly examples: readonly string[];
  /** Its own flags, for help and completion. */
  readonly flags: Flags;
  /** Whether it prints a plan, and so also takes the options in `options.ts`. */
  readonly plans: boolean;
  /** Words that may come first, for completion. */
  readonly subcommands?: readonly string[];
  /** The further flags of a subcommand, for completion. */
  readonly flagsOf?: (subcommand: string) => Promise<Flags>;
  /** Resolves with the exit code. A KplanError that it throws is printed, and gives exit 1. */
  run(invocation: Invocation, io: Io): Promise<number>;
}

interface ListedCommand {
  readonly summary: string;
  /** A command's code is loaded only when it is used. */
  readonly load: () => Promise<Command>;
}

/** By name. */
export type CommandList = Readonly<Record<string, ListedCommand>>;

export interface Invocation {
  /** kplan's options from before the command's name. */
  readonly leading: Arguments;
  /** Everything after the command's name, unread. */
  readonly words: readonly string[];
}
