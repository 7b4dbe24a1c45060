import { expect, test } from 'vitest';
import { bookkeepingOf } from '../../../src/tools/helm/bookkeeping.js';

test.each([
  [undefined, 3],
  ['5', 8],
  ['0', 0],
  ['many', 3],
  ['', 3],
])('with HELM_MAX_HISTORY=%s, an upgrade trims %i of 12 revisions', (HELM_MAX_HISTORY, count) => {
  const revisions = Array.from({ length: 12 }, (_, at) => ({
    number: at + 1,
    status: at < 11 ? 'superseded' : 'deployed',
  }));
  const history = { revisions, last: revisions.at(-1), baseline: revisions.at(-1) };
  const method = { release: { name: 'app', namespace: 'shop' }, manager: 'helm', major: 4 };
  const { opening } = bookkeepingOf({ history, args: { flags: [] }, env: { HELM_MAX_HISTORY } }, method);
  expect(opening.filter(({ alsoSends }) => alsoSends?.includes('delete'))).toHaveLength(count);
});
