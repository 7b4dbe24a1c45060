import { expect, test } from 'vitest';
import { decryptedTextsOf, ledgerOf } from '../../../src/orchestrators/helmfile/secrets.js';
import { parseStates } from '../../../src/orchestrators/helmfile/state.js';

const VALUES = { dsn: 'from-a-file', dsns: ['from-a-store'] };

test.each([
  ['upgrade', { secrets: ['secrets.yaml'] }, ['dsn: from-a-file'], [['dsn']]],
  ['upgrade', { set: [{ name: 'dsns[0]', value: 'ref+echo://from-a-store' }] }, [], [['dsns', 0]]],
  ['uninstall', { secrets: ['secrets.yaml'] }, [], [['dsn'], ['dsns', 0]]],
  ['uninstall', {}, [], undefined],
])('finds the secret values in the %s of a release with %j', async (verb, given, decrypted, places) => {
  const built = JSON.stringify({ releases: [{ name: 'app', ...given }] });
  const [state] = parseStates(`---\n#  Source: /absent/helmfile.yaml\n${built}`);
  const wanted = { state, spec: state.releases[0], command: { verb } };
  const ledger = await ledgerOf([{ wanted, id: 'apps/app', values: VALUES }], decrypted);
  expect(ledger.values.get('apps/app')).toEqual(places);
});

test.each([
  'dsn: from-a-file',
  '  - "from-a-file"\r',
  'the dsn: from-a-file',
  'example.com/dsn: from-a-file # rotated in May',
  `"a: b": 'from-a-file'`,
])('finds the value of %j in a decrypted template', (line) => {
  expect(decryptedTextsOf([`{{ if .Values.on }}\n${line}\n{{ end }}`])).toContain('from-a-file');
});

test('a value in a decrypted template may look like a key', () => {
  expect(decryptedTextsOf(['{{ if .Values.on }}\n- "pass: long word"\n{{ end }}'])).toContain('pass: long word');
});
