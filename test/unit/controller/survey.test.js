import { expect, test } from 'vitest';
import { alwaysWatchedTypes } from '../../../src/controller/survey.js';

test.each([
  [[], "PlanReport, from kplan's chart"],
  [['PlanReport'], 'ClusterProfile'],
])('a management cluster that serves only %j lacks %s', (kinds, lacking) => {
  const served = (kind) => (kinds.includes(kind) ? { kind } : undefined);
  const discovery = { find: ({ kind }) => served(kind), preferred: (_, kind) => served(kind) };
  expect(() => alwaysWatchedTypes(discovery)).toThrow(
    expect.objectContaining({ code: 'kind-not-served', message: expect.stringContaining(lacking) }),
  );
});
