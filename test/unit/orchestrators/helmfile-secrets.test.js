import { expect, test } from 'vitest';
import { ledgerOf } from '../../../src/orchestrators/helmfile/secrets.js';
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
