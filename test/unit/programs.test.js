import { expect, test } from 'vitest';
import { checkRunsScripts } from '../../src/host/programs.js';

test('what needs a shell script is refused on Windows alone, with the way out', () => {
  const on = (platform) => () => checkRunsScripts('kplan helmfile', 'Run it in WSL.', platform);
  expect(on('win32')).toThrow(expect.objectContaining({ code: 'usage', hint: 'Run it in WSL.' }));
  expect(on('darwin')).not.toThrow();
});
