// The programs, bundled together into dist/programs.js. Each gets a launcher of its name.
import type { MessagePort } from 'node:worker_threads';
import { isExternalDiff, pluginArguments, withKubectlVerb } from '../cli/plugins/arguments.js';
import { runAsProcess } from '../cli/process.js';

// For the build, which rehearses some commands.
export { main } from '../cli/main.js';

/** Each turns its own arguments into kplan's. */
const PROGRAMS = {
  kplan: (argv) => argv,
  'kubectl-plan': (argv) => (isExternalDiff(argv) ? argv : pluginArguments('kubectl', withKubectlVerb(argv))),
  // What `helm plan` runs; see cli/plugins/helm-plugin.ts.
  'helm-plan': (argv) => pluginArguments('helm', argv),
} satisfies Record<string, (argv: readonly string[]) => readonly string[]>;
export type ProgramName = keyof typeof PROGRAMS;

export function runNamedProgram(name: ProgramName, argv: readonly string[], supervisor: MessagePort): Promise<void> {
  return runAsProcess(PROGRAMS[name](argv), supervisor);
}
