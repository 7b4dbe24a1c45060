import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tokenize } from '../../../src/sources/go-template/tokens.js';

test('the tokens of any text join up to that text', () => {
  const piece = fc.constantFrom(
    '{{',
    '}}',
    ' -',
    '- ',
    '/*',
    '*/',
    '"',
    '`',
    "'",
    '\\',
    '.a',
    '$',
    '(',
    ')',
    '\n',
    'é',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      const text = pieces.join('');
      expect(
        tokenize(text)
          .map((token) => token.text)
          .join(''),
      ).toBe(text);
    }),
    { seed: 5, numRuns: 2000 },
  );
});
