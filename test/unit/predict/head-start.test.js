import { expect, test } from 'vitest';
import { refOf } from '../../../src/objects/object.js';
import { headStartOn } from '../../../src/predict/head-start.js';
import { ownRequest } from '../../../src/predict/requests.js';
import { configMap } from '../../support/objects.js';
import { SERVED } from '../../support/steps.js';

const stored = (resourceVersion) => configMap('a', {}, { namespace: 'shop', resourceVersion });

function applying({ value = '1', force = false, live = stored('7') } = {}) {
  const submitted = configMap('a', { value }, { namespace: 'shop' });
  const write = { mechanism: 'apply', force };
  return { ref: refOf(submitted), type: SERVED.find(submitted), submitted, live, write, manager: 'kubectl' };
}

const accepting = (resourceVersion) => async () => ({ accepted: true, object: stored(resourceVersion), warnings: [] });
const refusing = async () => ({ accepted: false, status: { code: 409, causes: [] } });
const failing = () => Promise.reject(new Error('unreachable'));

test.each([
  ['the same request', accepting('7'), {}, 'used'],
  ['a creation', accepting(undefined), { live: null }, 'used'],
  ['another body', accepting('7'), { value: '2' }, 'made again'],
  ['another option', accepting('7'), { force: true }, 'made again'],
  ['an object that was edited before its read', accepting('6'), {}, 'made again'],
  ['an object that was created before its read', accepting(undefined), {}, 'made again'],
  ['a refusal', refusing, {}, 'made again'],
  ['a failure', failing, {}, 'made again'],
])('an early dry run, for %s', async (_, answerEarly, decision, expected) => {
  const later = { accepted: true, object: stored('7'), warnings: ['made again'] };
  const answers = [answerEarly, async () => later];
  const headStart = headStartOn({ dryRun: () => answers.shift()(), list: async () => [] });
  await headStart.begin(applying({ live: null }));
  const decided = applying(decision);
  const result = await headStart.clusterFor([decided]).dryRun(ownRequest(decided));
  expect(result.warnings[0] ?? 'used').toBe(expected);
});
