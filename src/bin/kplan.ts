#!/usr/bin/env node
import { runAsProcess } from '../cli/process.js';

await runAsProcess(process.argv.slice(2));
