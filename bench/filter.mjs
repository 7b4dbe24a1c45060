// What one jq filter adds to a plan of 1,000 Deployments. Needs no cluster.
// Usage: node scripts/with-setup.mjs bench/filter.mjs
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { KPLAN } from '../scripts/lib/project.mjs';

const OBJECTS = 1000;
const TURNS = 7;
const GOAL_MS = 500;
const FILTER = ['--filter', 'del(.metadata.annotations["example.com/stamp"])'];

/** Every object's stamp differs between the versions, so both sides of all go through jq. So does one image in 20. */
function manifests(version) {
  const deployment = (index) => `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: item-${index}
  annotations: {example.com/stamp: "${version}"}
spec:
  selector:
    matchLabels: {app: item-${index}}
  template:
    metadata:
      labels: {app: item-${index}}
    spec:
      containers:
        - name: main
          image: registry.example/app:${index % 20 === 0 ? version : 1}
          env: [{name: MODE, value: fast}]
          resources: {requests: {cpu: 100m, memory: 64Mi}}
`;
  return Array.from({ length: OBJECTS }, (_, index) => deployment(index)).join('');
}

const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'bench-'));
process.on('exit', () => fs.rmSync(cwd, { recursive: true }));
for (const version of [1, 2]) fs.writeFileSync(path.join(cwd, `${version}.yaml`), manifests(version));

function timed(flags, expectedChanges) {
  const started = performance.now();
  const args = [KPLAN, '-o', 'json', '--no-config', ...flags, 'files', '1.yaml', '2.yaml'];
  const output = execFileSync(process.execPath, args, { cwd, maxBuffer: Infinity });
  const elapsed = performance.now() - started;
  const { length } = JSON.parse(output).targets[0].changes.filter(({ action }) => action !== 'unchanged');
  if (length !== expectedChanges) throw new Error(`${length} changes, expected ${expectedChanges}`);
  return elapsed;
}

const turns = Array.from({ length: TURNS }, () => [timed([], OBJECTS), timed(FILTER, OBJECTS / 20)]);
const [plain, filtered] = [0, 1].map((side) => turns.map((turn) => turn[side]).sort((a, b) => a - b)[TURNS >> 1]);
const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
console.log(
  `filter: ${seconds(plain)} without, ${seconds(filtered)} with; adds ${seconds(filtered - plain)} (goal: under ${seconds(GOAL_MS)})`,
);
if (filtered - plain >= GOAL_MS) process.exitCode = 1;
