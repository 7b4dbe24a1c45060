import path from 'node:path';
import { describe, expect, it } from 'vitest';

import { COMMANDS } from '../../../src/cli/commands.js';
import { PLAN_FLAGS } from '../../../src/cli/options.js';
import { tempFolder } from '../../support/folders.js';
import { programOrSkip } from '../../support/optional-programs.js';
import { kplan, mustRun } from '../../support/programs.js';

it('kplan --help names every command, and gives examples and exit codes', async () => {
  const { status, stdout } = await kplan(['--help']);
  expect(status).toBe(0);
  for (const word of [...Object.keys(COMMANDS), 'Examples:', '--fail-on', 'Exit codes:']) {
    expect(stdout).toContain(word);
  }
});

it.each([[[]], [['helm']]])(
  'help for %j gives every option once, in groups, the common ones first',
  async (command) => {
    const { stdout } = await kplan([...command, '--help']);
    const listed = (text) => [...text.matchAll(/^ {2}(?:-., | {4})--([a-z-]+)/gm)].map(([, name]) => name);
    const groups = stdout.slice(stdout.indexOf('Common options:')).split('\n\n').map(listed);
    expect(groups[0]).toEqual(['output', 'fail-on', 'out', 'expect', 'detailed-exitcode']);
    expect(groups.flat().filter((name) => !['help', 'version'].includes(name))).toEqual(Object.keys(PLAN_FLAGS));
  },
);

it.each(Object.keys(COMMANDS))('kplan %s --help has examples', async (name) => {
  const { status, stdout } = await kplan([name, '--help']);
  expect(status).toBe(0);
  expect(stdout).toMatch(new RegExp(`^Examples:\\n  .*kplan .*${name}`, 'm'));
});

// Each gives the shell's candidates for a line. zsh completes only on a terminal, so there `compadd` is a stand-in.
const SHELLS = {
  bash: [
    '--norc',
    '-c',
    'source ./script; COMP_WORDS=(kplan "$@"); COMP_CWORD=$#; _kplan; printf "%s\\n" "${COMPREPLY[@]}"',
    'bash',
  ],
  zsh: [
    '-fc',
    'compdef() {}; compset() { false }; compadd() { print -l -- ${(M)${(P)2}:#$words[-1]*} }; source ./script; words=(kplan "$@"); CURRENT=$#words; _kplan',
    'zsh',
  ],
  fish: ['--no-config', '-c', 'source script; complete -C "kplan $argv"', '--'],
};

describe.each(Object.entries(SHELLS))('completion in %s', (shell, args) => {
  it('offers commands, flags and choices', async ({ skip }) => {
    const program = programOrSkip(skip, shell);
    const cwd = tempFolder({ script: (await kplan(['completion', shell])).stdout });
    const env = { PATH: process.env.PATH, HOME: path.join(cwd, 'home') };
    for (const [line, candidates] of [
      ['inst', ['install-plugin']],
      ['-o ma', ['markdown']],
      ['-o diff helm up', ['upgrade']],
      ['helm upgrade app --reuse', ['--reuse-values']],
      ['kubectl apply --mode th', ['three-way']],
      ['diff upgrade --allow', ['--allow-unreleased']],
      ['completion ', ['bash', 'fish', 'zsh']],
    ]) {
      const { stdout, stderr } = await mustRun([program, ...args, ...line.split(' ')], { cwd, env });
      expect([stdout.trim().split('\n').sort(), stderr], line).toEqual([candidates, '']);
    }
  });
});
