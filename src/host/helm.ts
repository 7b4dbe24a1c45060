// The only place that starts helm. Each form is one that cannot write to a cluster, whatever flags it is given.
import type { GivenFlag } from '../flags/flags.js';
import { runProgram, type Finished, type Program, type ProgramHost } from './programs.js';

const FORMS = {
  install: ['install', '--dry-run=server', '--output=json'],
  upgrade: ['upgrade', '--dry-run=server', '--output=json'],
  template: ['template'],
  'repo-list': ['repo', 'list', '--output=json'],
  'repo-update': ['repo', 'update'],
  pull: ['pull'],
  'plugins-folder': ['env', 'HELM_PLUGINS'],
  version: ['version', '--template={{.Version}}'],
} as const;
export type HelmForm = keyof typeof FORMS;

/** The forms set the first two. The others would send the manifest elsewhere, blank it, or print the values. */
const WITHHELD = ['dry-run', 'output', 'output-dir', 'hide-secret', 'debug'];

export const HOW_TO_GET_HELM = 'Install Helm 3 or 4 and put it on the PATH, or name it in HELM_BIN.';

export interface HelmRun extends Partial<Pick<Program, 'env' | 'ifMissing'>> {
  readonly form: HelmForm;
  readonly flags?: readonly GivenFlag[];
  readonly positionals?: readonly string[];
}

export function runHelm(run: HelmRun, host: ProgramHost): Promise<Finished> {
  const { form, flags = [], positionals = [], env, ifMissing = HOW_TO_GET_HELM } = run;
  // Each flag is one word and the positionals follow `--`, so nothing can swallow or override the form's own flags.
  const passed = flags.filter(({ name }) => !WITHHELD.includes(name)).map(asWord);
  const args = [...FORMS[form], ...passed, '--', ...positionals];
  const command = host.env.HELM_BIN || 'helm';
  return runProgram({ command, args, env: { ...env, HELM_DEBUG: undefined }, ifMissing }, host);
}

/** Helm 4 takes the name of a strategy after `--wait=`, and Helm 3 a boolean. Both take the bare flag. */
function asWord({ name, value }: GivenFlag): string {
  return name === 'wait' && value === 'true' ? '--wait' : `--${name}=${value}`;
}
