import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { WorkQueue } from '../../../src/controller/queue.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A queue whose jobs run until `end(key, succeeded)`. */
function queueOf(concurrency) {
  const [started, running] = [[], new Map()];
  const work = (key) => new Promise((resolve) => (started.push(key), running.set(key, resolve)));
  const queue = new WorkQueue({ concurrency, settleMs: 10, firstRetryMs: 1000, longestRetryMs: 4000, work });
  const add = (...keys) => (keys.forEach((key) => queue.add(key)), vi.advanceTimersByTimeAsync(10));
  const end = (key, succeeded) => (running.get(key)(succeeded), vi.advanceTimersByTimeAsync(0));
  return { started, add, end };
}

test('a burst is one job, and a key added while it runs is run again afterwards', async () => {
  const { started, add, end } = queueOf(2);
  await add('a', 'a', 'b', 'c');
  await add('a');
  expect(started).toEqual(['a', 'b']);
  await end('b', true);
  await end('c', true);
  expect(started).toEqual(['a', 'b', 'c']);
  await end('a', true);
  expect(started).toEqual(['a', 'b', 'c', 'a']);
});

test('failures back off up to the limit, and a change cuts the wait short', async () => {
  const { started, add, end } = queueOf(1);
  await add('a');
  for (const ms of [1000, 2000, 4000, 4000]) {
    const before = started.length;
    await end('a', false);
    await vi.advanceTimersByTimeAsync(ms * 0.75);
    expect(started).toHaveLength(before);
    await vi.advanceTimersByTimeAsync(ms * 0.25);
    expect(started).toHaveLength(before + 1);
  }
  await end('a', false);
  await add('a');
  expect(started).toHaveLength(6);
});

test('keys that keep failing leave workers for the others', async () => {
  const { started, add, end } = queueOf(2);
  await add('dead-1', 'dead-2');
  await end('dead-1', false);
  await end('dead-2', false);
  await vi.advanceTimersByTimeAsync(1000);
  await add('live');
  expect(started.slice(2).map((key) => key.slice(0, 4))).toEqual(['dead', 'live']);
});
