import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { chartIn } from '../../../src/gitops/chart-repository.js';
import { chartInTree, writtenChart } from '../../../src/gitops/charts.js';
import { treeOfFiles, wholeFolder } from '../../../src/gitops/tree.js';

let scratch;
beforeEach(() => void (scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'kplan-test-'))));
afterEach(() => fs.rmSync(scratch, { recursive: true }));

const filesOf = (texts) => new Map(Object.entries(texts).map(([name, text]) => [name, Buffer.from(text)]));

function packed(texts) {
  const blocks = [...filesOf(texts)].flatMap(([name, content]) => {
    const header = new Header({ type: 'File', mode: 0o644, size: content.length, path: `chart/${name}` });
    header.encode();
    return [header.block, content, Buffer.alloc(-content.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

test('a folder is listed without entering its links, though they form circles', () => {
  for (const folder of ['a', '.git']) {
    fs.mkdirSync(path.join(scratch, folder));
    fs.writeFileSync(path.join(scratch, folder, 'file'), '');
  }
  fs.symlinkSync('..', path.join(scratch, 'a/up'));
  fs.symlinkSync('.', path.join(scratch, 'a/here'));
  const { names, links } = wholeFolder(scratch);
  expect([...names]).toEqual(['a/file']);
  expect(Object.fromEntries(links)).toEqual({ 'a/up': '..', 'a/here': '.' });
});

describe('a values schema', () => {
  const schema = (text) => ({ 'values.schema.json': text });
  const inward = schema('{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/definitions/a"}');
  const outward = schema('{"$ref": "https://schemas.example/a.json"}');
  test.each([
    ['that refers to itself', inward, false],
    ['that refers to itself, in a packed subchart', { 'charts/a-1.0.0.tgz': packed(inward) }, false],
    ['that refers to a URL', outward, true],
    ['with an escape in the keyword', schema('{"\\u0024ref": "other.json"}'), true],
    ['with a dynamic reference', schema('{"$dynamicRef": "other.json"}'), true],
    ['of a dialect of its own', schema('{"$schema": "https://schemas.example/dialect"}'), true],
    ['in a packed subchart', { 'charts/a-1.0.0.tgz': packed(outward) }, true],
    ['two archives deep', { 'charts/a.tgz': packed({ 'charts/b.tgz': packed(outward) }) }, true],
    ['in an archive that cannot be read', { 'charts/a.tgz': 'no archive' }, true],
  ])('%s', async (_, texts, readsElsewhere) => {
    expect(await writtenChart(filesOf(texts), scratch)).toMatchObject({ readsElsewhere });
  });
});

test("a dependency's range holds where YAML reads it as a number", async () => {
  const metadata = 'dependencies: [{name: db, version: 1.2, repository: "https://charts.example"}]';
  const finder = async ({ version }) => ({ version, archive: async () => Buffer.alloc(0) });
  const files = await chartInTree(treeOfFiles(filesOf({ 'app/Chart.yaml': metadata })), 'app', finder);
  expect([...files.keys()]).toContain('charts/db-1.2.tgz');
});

test.each([[[]], [['https://']]])('a chart that an index lists with the URLs %j is missing', async (urls) => {
  const index = { entries: { db: [{ version: '1.0.0', urls }] } };
  const run = { shared: async ([what], work) => (what === 'index' ? index : work()) };
  const found = chartIn({ url: 'https://charts.example', login: {} }, 'db', '*', run);
  await expect(found).rejects.toMatchObject({ code: 'missing-dependency' });
});
