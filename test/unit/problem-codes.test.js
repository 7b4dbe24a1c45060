// A code that a plan can hold needs a test that expects it, and a line in the manual.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/project.mjs';
import { PROBLEM_CODES } from '../../src/plan/codes.js';

function textUnder(folder, isWanted) {
  const files = fs.readdirSync(path.join(ROOT, folder), { recursive: true }).filter(isWanted);
  return files.map((file) => fs.readFileSync(path.join(ROOT, folder, file), 'utf8')).join('\n');
}

/** These tests are handed problems ready-made, so a code in them shows nothing about where it comes from. */
const HANDED_PROBLEMS = /^unit.(report|intent|plan\b)/;

test('every problem code is expected by some test', () => {
  const tests = textUnder('test', (file) => file.endsWith('.js') && !HANDED_PROBLEMS.test(file));
  expect(PROBLEM_CODES.filter((code) => !new RegExp(`['[ ]${code}['\\] ]`).test(tests))).toEqual([]);
});

test('every problem code is in the manual', () => {
  const manual = textUnder('docs', (file) => file.endsWith('.md'));
  expect(PROBLEM_CODES.filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});
