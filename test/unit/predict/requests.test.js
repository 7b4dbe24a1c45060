import { describe, expect, test } from 'vitest';
import { ownRequest } from '../../../src/predict/requests.js';
import { movesServerSide } from '../../../src/predict/server-side-move.js';
import { configMap } from '../../support/objects.js';
import { heldBy, stepOf } from '../../support/steps.js';

describe('the request for a step', () => {
  const versioned = (resourceVersion) => configMap('a', {}, { resourceVersion });
  const BARE = configMap('a');
  const patch = { data: null };

  test.each([
    ['a creation drops the version', versioned('1'), { mechanism: 'create' }, { verb: 'create', body: BARE }],
    [
      "a replacement takes the live object's",
      BARE,
      { mechanism: 'replace' },
      { verb: 'replace', body: versioned('7') },
    ],
    ['unless it has its own', versioned('1'), { mechanism: 'replace' }, { verb: 'replace', body: versioned('1') }],
    [
      'an apply says whether it forces',
      BARE,
      { mechanism: 'apply', force: true },
      { verb: 'apply', body: BARE, force: true, fieldValidation: 'Ignore' },
    ],
    ['a patch sends only the patch', BARE, { mechanism: 'merge-patch', patch }, { verb: 'merge-patch', body: patch }],
  ])('%s', (_, object, write, request) => {
    const step = stepOf(object, { live: versioned('7'), write });
    expect(ownRequest(step)).toEqual({ type: step.type, name: 'a', fieldManager: 'tool', ...request });
  });

  test.each([
    [true, 'old', 'Update', ['old']],
    [false, 'old', 'Apply', ['old']],
    [false, 'other', 'Update', ['old']],
    [false, 'old', 'Update', undefined],
  ])(
    'is a move to server-side apply: %s, with fields of %s by %s, adopting %j',
    (isMove, manager, operation, adopts) => {
      const live = heldBy(configMap('a', { key: '1' }), manager, { 'f:data': { 'f:key': {} } }, operation);
      expect(movesServerSide(stepOf(BARE, { live, write: { mechanism: 'apply', adopts } }))).toBe(isMove);
    },
  );
});
