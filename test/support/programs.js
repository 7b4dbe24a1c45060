// Runs the built kplan and the real tools.
import { spawn } from 'node:child_process';
import path from 'node:path';
import { KPLAN } from '../../scripts/lib/project.mjs';
import { ensureToolchain } from '../../scripts/lib/toolchain.mjs';

export { KPLAN, ROOT } from '../../scripts/lib/project.mjs';

/** `programs[name]` is `{ file, version }`; `paths[3]` and `paths[4]` are PATHs with that Helm first. */
export function toolchain() {
  return JSON.parse((process.env.KPLAN_TOOLCHAIN ??= JSON.stringify(ensureToolchain())));
}

/** An environment with nothing of the developer's in it: no kubeconfig, Helm settings, proxy or colour. */
export function cleanEnvironment(home, { helm = 4 } = {}) {
  return { PATH: toolchain().paths[helm], HOME: home, KUBECONFIG: path.join(home, 'no-kubeconfig'), LANG: 'C.UTF-8' };
}

/**
 * Starts a program. Options are spawn's, and `input` for standard input. Returns the child, with `finished`: a promise
 * of `{ status, signal, stdout, stderr }`.
 */
export function start([command, ...args], { input, ...options } = {}) {
  const child = spawn(command, args, { timeout: 200_000, killSignal: 'SIGKILL', ...options });
  const [stdout, stderr] = [[], []];
  child.stdout?.on('data', (chunk) => stdout.push(chunk));
  child.stderr?.on('data', (chunk) => stderr.push(chunk));
  child.stdin?.on('error', () => {}).end(input);
  child.finished = new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (status, signal) =>
      resolve({ status, signal, stdout: `${Buffer.concat(stdout)}`, stderr: `${Buffer.concat(stderr)}` }),
    );
  });
  return child;
}

/** Runs a program to its end, whatever its status. */
export function run(argv, options) {
  return start(argv, options).finished;
}

/** As `run`, but a status other than 0 throws. */
export async function mustRun(argv, options) {
  const done = await run(argv, options);
  if (done.status === 0) return done;
  throw new Error(`${argv.join(' ')} exited ${done.status ?? done.signal}:\n${done.stderr.slice(-2000)}`);
}

/** Runs the built command line. */
export function kplan(args, options) {
  return run([process.execPath, KPLAN, ...args], options);
}

/** Runs it with `-o json`. Adds `plan`, its first `target`, and that target's `changes` other than `unchanged`. */
export async function kplanJson(args, options) {
  const done = await kplan(['-o', 'json', ...args], options);
  if (done.stdout === '') {
    throw new Error(`kplan ${args.join(' ')} exited ${done.status} with no plan:\n${done.stderr}`);
  }
  const plan = JSON.parse(done.stdout);
  const [target] = plan.targets;
  return { ...done, plan, target, changes: target?.changes.filter(({ action }) => action !== 'unchanged') };
}
