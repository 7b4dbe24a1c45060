#!/usr/bin/env node
import { isExternalDiff, pluginArguments, withKubectlVerb } from '../cli/plugins/arguments.js';
import { runAsProcess } from '../cli/process.js';

const argv = process.argv.slice(2);
await runAsProcess(isExternalDiff(argv) ? argv : pluginArguments('kubectl', withKubectlVerb(argv)));
