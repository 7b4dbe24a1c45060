// Runs the code that most commands share, with no cluster, so that V8 compiles it.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const manifests = (version) => `apiVersion: v1
kind: Secret
metadata: { name: app }
stringData: { password: example-${version} }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  replicas: ${version}
  template:
    spec:
      containers:
        - name: main
          image: "app:${version}"
`;

/** kubectl and helm get as far as looking for a kubeconfig. Flux's help loads the code that merges share. */
const COMMANDS = [
  'files 1.yaml 2.yaml',
  '-o json files 1.yaml 2.yaml',
  'kubectl apply -f 1.yaml',
  'helm upgrade app .',
  'flux --help',
];

export async function rehearse(main) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'kplan-build-'));
  const ignore = () => {};
  const io = {
    cwd,
    env: { KUBECONFIG: path.join(cwd, 'absent') },
    signal: new AbortController().signal,
    progress: ignore,
    stdout: async () => {},
    stderr: ignore,
  };
  try {
    for (const version of [1, 2]) fs.writeFileSync(path.join(cwd, `${version}.yaml`), manifests(version));
    for (const command of COMMANDS) await main(['--no-config', ...command.split(' ')], io);
  } finally {
    fs.rmSync(cwd, { recursive: true });
  }
}
