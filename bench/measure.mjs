// Timing, peak memory, and a distant cluster.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { KPLAN } from '../scripts/lib/project.mjs';

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** Runs a program, and throws unless it exits with `status`. */
export async function timed([command, ...args], { status = 0, input, ...options }) {
  const started = performance.now();
  const child = spawn(command, args, options);
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    child.stdout.toArray(),
    child.stderr.toArray(),
    once(child, 'close'),
  ]);
  const seconds = (performance.now() - started) / 1000;
  if (code !== status) throw new Error(`${command} ${args.join(' ')} exited ${code}: ${Buffer.concat(stderr)}`);
  return { seconds, stdout: Buffer.concat(stdout).toString() };
}

const REPORT_MEMORY =
  "process.on('exit', () => require('fs').writeFileSync('peak', `${process.resourceUsage().maxRSS}`));";

/** Runs kplan in `options.cwd`. Adds `megabytes`, its own peak memory, and checks the number of `changes` if given. */
export async function timedKplan(args, { changes, ...options }) {
  fs.writeFileSync(path.join(options.cwd, 'peak.cjs'), REPORT_MEMORY);
  const done = await timed([process.execPath, '-r', './peak.cjs', KPLAN, ...args], options);
  if (changes !== undefined) {
    const found = JSON.parse(done.stdout).targets.flatMap((target) =>
      target.changes.filter(({ action }) => action !== 'unchanged'),
    );
    if (found.length !== changes) {
      throw new Error(`kplan ${args.join(' ')} found ${found.length} changes, not ${changes}`);
    }
  }
  return { seconds: done.seconds, megabytes: Number(fs.readFileSync(path.join(options.cwd, 'peak'), 'utf8')) / 1024 };
}

/** Runs each in turn, several times. Gives each one's median time and highest memory. */
export async function inTurns(turns, ...runs) {
  const results = runs.map(() => []);
  for (let turn = 0; turn < turns; turn++) for (const [index, run] of runs.entries()) results[index].push(await run());
  return results.map((all) => ({
    seconds: median(all.map(({ seconds }) => seconds)),
    megabytes: Math.round(Math.max(...all.map(({ megabytes }) => megabytes))),
  }));
}

/** A loopback relay to `port` that adds a round trip, and counts open connections in `tally`. */
export async function relay(port, roundTripMs, tally = { open: 0, most: 0 }) {
  const later = (act) => (roundTripMs > 0 ? setTimeout(act, roundTripMs / 2) : act());
  const join = (from, to) =>
    from
      .on('data', (chunk) => later(() => to.write(chunk)))
      .on('close', () => later(() => to.end()))
      .on('error', () => {});
  const server = net.createServer({ noDelay: true }, (near) => {
    tally.most = Math.max(tally.most, ++tally.open);
    const far = net.connect({ host: '127.0.0.1', port, noDelay: true });
    join(near, far).on('close', () => tally.open--);
    join(far, near);
  });
  await once(server.unref().listen(0, '127.0.0.1'), 'listening');
  return `https://127.0.0.1:${server.address().port}`;
}
