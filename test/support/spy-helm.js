// A HELM_BIN that notes each run, and then runs the real helm.
import fs from 'node:fs';
import path from 'node:path';
import { tempFolder } from './folders.js';

/**
 * `before` is shell code that runs first, with `$window` set to the server that helm is given. `runs()` gives each
 * run's `{ verb, window }`.
 */
export function spyHelm(before = '') {
  const script = `#!/bin/sh
for word; do case $word in --kubeconfig=*) config=\${word#*=};; esac; done
[ -z "$config" ] || window=$(grep -o 'http://[^"]*' "$config")
echo "$1 $window" >> "$0.runs"
${before}
exec helm "$@"
`;
  const folder = tempFolder({ spy: script, 'spy.runs': '' });
  const runs = () =>
    fs
      .readFileSync(path.join(folder, 'spy.runs'), 'utf8')
      .split('\n')
      .filter(Boolean)
      .map((line) => line.split(' '))
      .map(([verb, window]) => ({ verb, window }));
  return { env: { HELM_BIN: path.join(folder, 'spy') }, runs, verbs: () => runs().map(({ verb }) => verb) };
}
