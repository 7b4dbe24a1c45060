import path from 'node:path';
import { expect, test } from 'vitest';
import { expandPattern } from '../../../src/sources/files.js';
import { isFolder } from '../../../src/sources/folders.js';
import { ociClient } from '../../../src/sources/oci.js';
import { loginOfUrl } from '../../../src/sources/registry-login.js';
import { testHost } from '../../support/host.js';

test('a path that leads through a file is no folder, and matches nothing', () => {
  expect(isFolder(path.resolve('src'))).toBe(true);
  expect(isFolder(path.resolve('package.json/x'))).toBe(false);
  expect(expandPattern('package.json/x/*.yaml', process.cwd())).toEqual(['package.json/x/*.yaml']);
});

test('a password in a URL may hold a bare percent sign', () => {
  expect(loginOfUrl(new URL('https://a%40b:100%@charts.example'))).toEqual({ username: 'a@b', password: '100%' });
});

test('a registry whose URL cannot be parsed is named without its login', () => {
  const repository = { url: 'oci://me:secret@registry.example:port/x', plainHttp: false, login: {} };
  expect(() => ociClient(repository, testHost())).toThrow('oci://registry.example:port/x is not a URL');
});
