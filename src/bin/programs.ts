// The programs, bundled together into dist/programs.js. Each gets a launcher of its name.
import { isExternalDiff, pluginArguments, withKubectlVerb } from '../cli/plugins/arguments.js';
import { runAsProcess } from '../cli/process.js';

export const PROGRAMS: Readonly<Record<string, (argv: readonly string[]) => Promise<void>>> = {
  kplan: runAsProcess,
  'kubectl-plan': (argv) =>
    runAsProcess(isExternalDiff(argv) ? argv : pluginArguments('kubectl', withKubectlVerb(argv))),
  // What `helm plan` runs; see cli/plugins/helm-plugin.ts.
  'helm-plan': (argv) => runAsProcess(pluginArguments('helm', argv)),
};
