import { gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../../src/objects/limits.js';
import { readArchive } from '../../../src/sources/archive.js';
import { sharedDownloads } from '../../../src/sources/download-cache.js';
import { testHost } from '../../support/host.js';

const host = testHost();

describe('an archive', () => {
  const tarOf = (...entries) =>
    Buffer.concat([
      ...entries.flatMap(({ text = '', ...fields }) => {
        const header = new Header({ type: 'File', mode: 0o644, size: text.length, ...fields });
        header.encode();
        return [header.block, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, '\0'))];
      }),
      Buffer.alloc(1024),
    ]);

  test('gives its regular files, and no links', async () => {
    const tar = tarOf(
      { path: './a/../b.yaml', text: 'b' },
      { path: 'link', type: 'SymbolicLink', linkpath: '..' },
      { path: 'link/c', text: 'c' },
      { path: 'hard', type: 'Link', linkpath: 'b.yaml' },
    );
    expect([...(await readArchive(gzipSync(tar), 'x'))].map(([name, bytes]) => `${name}=${bytes}`)).toEqual([
      'b.yaml=b',
      'link/c=c',
    ]);
  });

  test.each([
    ['a parent path', () => tarOf({ path: 'a/../../b' }), 'leads out'],
    ['an absolute path', () => tarOf({ path: '/b' }), 'leads out'],
    ['a Windows path', () => tarOf({ path: '..\\b' }), 'leads out'],
    ['a second layer of gzip', () => gzipSync(tarOf({ path: 'a' })), 'compressed twice'],
    ['no tar', () => 'words '.repeat(200), 'not a tar archive'],
    ['a cut', () => tarOf({ path: 'a', text: 'x'.repeat(2000) }).subarray(0, 1024), 'not a tar archive'],
    ['too much', () => Buffer.alloc(LIMITS.decompressedBytes + 1), 'exceeds the limit'],
  ])('with %s is refused', async (_, content, message) => {
    await expect(readArchive(gzipSync(content(), { level: 1 }), 'x')).rejects.toThrow(message);
  });
});

test("a download is shared only under one login, and outlives one caller's time limit", async () => {
  const downloads = sharedDownloads(host);
  const finish = [];
  const ask = (identity, signal = host.signal) =>
    downloads({ what: 'x', identity, fetch: () => new Promise((resolve) => finish.push(resolve)) }, signal);
  const impatient = new AbortController();
  const asked = [ask('a', impatient.signal), ask('a'), ask('b')];
  impatient.abort('gave up');
  finish.forEach((resolve, index) => resolve(index));
  expect((await Promise.allSettled(asked)).map(({ value, reason }) => reason ?? value)).toEqual(['gave up', 0, 1]);
});
