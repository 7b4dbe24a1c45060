import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArguments, valueOf, type Arguments, type Flags } from '../../flags/flags.js';
import { fileError } from '../../host/files.js';
import type { Host } from '../../host/host.js';
import { listAt, own, stringAt } from '../../objects/json.js';
import { decodeText } from '../../objects/text.js';
import { parseYaml } from '../../objects/yaml-read.js';

/** Adds the defaults from the user's kuberc, which can turn every `kubectl apply` into a server-side one. */
export function withPreferences(verb: string, args: Arguments, flags: Flags, { env, cwd }: Host): Arguments {
  if (env.KUBERC === 'off' || env.KUBECTL_KUBERC === 'false') return args;
  const named = valueOf(args, 'kuberc') || env.KUBERC;
  const file = path.resolve(cwd, named || path.join(env.HOME || os.homedir(), '.kube', 'kuberc'));
  if (!named && !fs.existsSync(file)) return args;
  let bytes: Buffer;
  try {
    bytes = fs.readFileSync(file);
  } catch (error) {
    throw fileError(file, error);
  }
  const preferences = parseYaml(decodeText(bytes), file);
  // The first version of the format called these `overrides` and `flags`.
  const words = [...listAt(preferences, 'defaults'), ...listAt(preferences, 'overrides')]
    .filter((entry) => stringAt(entry, 'command') === verb)
    .flatMap((entry) => [...listAt(entry, 'options'), ...listAt(entry, 'flags')])
    .map((option) => `--${stringAt(option, 'name')}=${String(own(option, 'default'))}`);
  const defaults = parseArguments(words, flags, { command: `kubectl ${verb} in ${file}` }).flags;
  return { ...args, flags: [...defaults.filter(({ name }) => valueOf(args, name) === undefined), ...args.flags] };
}
