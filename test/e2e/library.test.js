import { once } from 'node:events';
import net from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { exitCodeOf, KplanError, plan, render } from '../../src/index.js';
import { stream, tempFolder } from '../support/folders.js';
import { configMap, secret } from '../support/objects.js';

test('plans side by side, each with its own folder, input and options', async () => {
  const cwd = tempFolder({ 'old.yaml': [secret('a', { k: 'old-Value' })] });
  const options = { cwd, stdin: stream([secret('a', { k: 'new-Value' })]) };
  const [masked, shown] = await Promise.all(
    [false, true].map((showSecrets) => plan(['files', 'old.yaml', '-'], { ...options, showSecrets })),
  );
  expect(render(masked)).toContain('k: (sensitive, new)');
  expect(shown.targets[0].changes[0].fields[0].after).toBe(Buffer.from('new-Value').toString('base64'));
});

test('a gate sees through a view filter, but not through a rule', async () => {
  const cwd = tempFolder({ 'old.yaml': [configMap('a'), secret('gone')], 'new.yaml': [configMap('a')] });
  const exit = async (options) =>
    exitCodeOf(await plan(['files', 'old.yaml', 'new.yaml'], { cwd, ...options }), { failOn: ['delete'] });
  expect([await exit({ onlyKind: ['ConfigMap'] }), await exit({ filter: ['select(.kind != "Secret")'] })]).toEqual([
    4, 0,
  ]);
});

test.each([
  [['files', 'absent.yaml', 'b'], {}, 'file-not-found'],
  [['terraform', 'apply'], {}, 'usage'],
  [['kubectl', 'apply', '-f', 'a'], { mode: 'fast' }, 'usage'],
])('%j rejects with a KplanError', async (command, options, code) => {
  const error = await plan(command, options).catch((thrown) => thrown);
  expect([error instanceof KplanError, error.code]).toEqual([true, code]);
});

test.each([[undefined], [['*']]])(
  "cancelling rejects with the signal's reason and closes the connection (contexts: %j)",
  async (contexts) => {
    const silent = net.createServer();
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => silent.close());
    const config = {
      'current-context': 'c',
      clusters: [{ name: 'c', cluster: { server: `https://127.0.0.1:${silent.address().port}` } }],
      contexts: [{ name: 'c', context: { cluster: 'c' } }],
    };
    const cwd = tempFolder({ config, 'a.yaml': [configMap('a')] });
    const [controller, reason] = [new AbortController(), new Error('enough')];
    const planning = plan(['kubectl', 'apply', '-f', 'a.yaml'], {
      cwd,
      env: { KUBECONFIG: 'config' },
      contexts,
      signal: controller.signal,
    });
    const [socket] = await once(silent, 'connection');
    const closed = new Promise((resolve) =>
      socket
        .resume()
        .on('error', () => {})
        .on('close', resolve),
    );
    controller.abort(reason);
    await expect(planning).rejects.toBe(reason);
    await closed;
  },
);
