// What `helm plan` runs; see cli/plugins/helm-plugin.ts.
import { pluginArguments } from '../cli/plugins/arguments.js';
import { runAsProcess } from '../cli/process.js';

await runAsProcess(pluginArguments('helm', process.argv.slice(2)));
