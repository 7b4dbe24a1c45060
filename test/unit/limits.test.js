import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readBytes } from '../../src/host/files.js';
import { gunzip } from '../../src/objects/gzip.js';
import { LIMITS } from '../../src/objects/limits.js';
import { parseManifests } from '../../src/objects/manifests.js';
import { diffLines } from '../../src/objects/sequence-diff.js';
import { tempFolder } from '../support/folders.js';
import { randomFrom } from '../support/random-deploys.js';

const laughs = Array.from(
  { length: 12 },
  (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`,
).join('\n');

test.each([
  ['an alias bomb', `l0: &l0 x\n${laughs}`, /1000000 values added by YAML aliases/],
  [
    'a long text, aliased often',
    `a: &a ${'x'.repeat(100_000)}\nb: [${Array(1000).fill('*a')}]`,
    /64 MiB added by YAML aliases/,
  ],
  ['an alias inside itself', 'a: &a [*a]', /200 levels of nesting/],
  ['deep YAML', `a: ${'['.repeat(50_000)}`, /200 levels of nesting/],
  ['deep JSON', `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`, /200 levels of nesting/],
])('%s is refused, naming the file and the limit', (_, text, limit) => {
  expect(() => parseManifests(text, 'big.yaml')).toThrow(new RegExp(`^big\\.yaml.*${limit.source}`));
});

test('so are a huge file, an endless one, and a gzip bomb', async () => {
  const cwd = tempFolder({ 'big.yaml': '' });
  fs.truncateSync(path.join(cwd, 'big.yaml'), LIMITS.fileBytes + 1);
  await expect(readBytes('big.yaml', { cwd })).rejects.toThrow(/^big\.yaml.*64 MiB/);
  await expect(readBytes('/dev/zero', { cwd })).rejects.toThrow(/64 MiB/);
  expect(() => gunzip(gzipSync(Buffer.alloc(LIMITS.decompressedBytes + 1)), 'record')).toThrow(/^record.*128 MiB/);
});

test.each([
  ['distinct', (index) => `line ${index}`],
  ['repeated', (index) => `line ${index % 7}`],
])('a diff of 20,000 shuffled %s lines still gives both sides whole', (_, lineAt) => {
  const random = randomFrom(6);
  const before = Array.from({ length: 20_000 }, (_unused, index) => lineAt(index));
  const after = before.map(() => random.pick(before));
  const lines = diffLines(before, after);
  const side = (other) => lines.filter(({ sign }) => sign !== other).map(({ text }) => text);
  expect([side('+'), side('-')]).toEqual([before, after]);
});
