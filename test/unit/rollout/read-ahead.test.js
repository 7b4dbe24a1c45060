import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { readingAhead } from '../../../src/rollout/read-ahead.js';
import { deployment } from '../../support/objects.js';
import { definitionOf, SERVED, stepOf } from '../../support/steps.js';

const inShop = (object) => ({ ...object, metadata: { ...object.metadata, namespace: 'shop' } });
const STEPS = {
  definition: stepOf(definitionOf('Widget')),
  api: stepOf(inShop(deployment('api'))),
  web: stepOf(inShop(deployment('web'))),
};

/** The owners of the pods that are dry-run once the named steps have had these verdicts, in this order. */
async function triedAfter(verdicts) {
  const tried = [];
  const cluster = {
    discover: async () => ({ ...SERVED, versions: [] }),
    get: async () => null,
    list: async () => [],
    async dryRun({ body }) {
      tried.push(body.metadata.generateName.split('-')[0]);
      throw new Error('a failure that only the forecast itself may report');
    },
  };
  const onVerdict = readingAhead(Object.values(STEPS), [], cluster);
  for (const [name, verdict] of Object.entries(verdicts)) {
    const step = STEPS[name];
    onVerdict(step, { step, predicted: step.submitted, evidence: 'server', problems: [], ...verdict });
  }
  await nextTurn();
  return tried;
}

test.each([
  ['only a definition is still open', { web: {}, api: {} }, ['api', 'web']],
  ['a workload is still open', { web: {} }, []],
  ['nothing is left to wait for', { definition: {}, api: {}, web: {} }, []],
  ['a step is refused', { api: { problems: [{ severity: 'error' }] }, web: {} }, []],
  ['dry runs are forbidden', { api: { isDryRunForbidden: true }, web: {} }, []],
])('the pods that are tried ahead when %s', async (_, verdicts, expected) => {
  expect(await triedAfter(verdicts)).toEqual(expected);
});
