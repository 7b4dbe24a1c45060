// helmfile's calls to helm, as the recorder has noted them. Pure.
import { defineFlags, parseArguments, valueOf, type Arguments, type Flags } from '../../flags/flags.js';
import { HELM_VERBS } from '../../tools/helm/flags.js';
import type { ReleaseSpec } from './state.js';

export interface HelmCall {
  readonly cwd: string;
  /** Files that helmfile has since removed are named by their copies. */
  readonly words: readonly string[];
}

/** Takes the place of the user's own arguments for the diff, which say nothing about the deploy. */
export const NO_DIFF_ARGS = 'kplan';

/** What helmfile gives only to `helm diff` and `helm list`. */
export const NOT_DEPLOYED = defineFlags(`${NO_DIFF_ARGS} allow-unreleased kube-version= api-versions= disable-validation
  color no-color suppress-output-line-regex= filter= uninstalling deployed failed pending`);
const UPGRADE: Flags = HELM_VERBS.upgrade ?? {};

export interface ReadCall {
  readonly isDiff: boolean;
  readonly name: string | undefined;
  readonly chart: string;
  readonly args: Arguments;
  readonly cwd: string;
}

export function readHelmWords(words: readonly string[]): Arguments {
  const ifUnknown = (): string => 'The helmfile gives it to helm, in args, syncArgs or a flag of that name.';
  return parseArguments(words, { ...UPGRADE, ...NOT_DEPLOYED }, { command: 'helm upgrade', ifUnknown });
}

export function readCall({ words, cwd }: HelmCall): ReadCall {
  const args = readHelmWords(words);
  const [verb, , name, chart = ''] = args.positionals;
  const isDiff = verb === 'diff';
  return { isDiff, name: isDiff ? name : valueOf(args, 'filter')?.slice(1, -1), chart, args, cwd };
}

/** `helmDefaults.args` may name another context or namespace after helmfile's own. */
export function isFor({ isDiff, name, args }: ReadCall, spec: ReleaseSpec, context: string | undefined): boolean {
  const has = (flag: string, value: string | undefined): boolean =>
    !value || args.flags.some((given) => given.name === flag && given.value === value);
  const lacksOwn = (flag: string, value: string | undefined): boolean => Boolean(value) || !isGivenFirst(args, flag);
  return (
    isDiff === spec.installed &&
    name === spec.name &&
    has('namespace', spec.namespace) &&
    has('kube-context', context) &&
    lacksOwn('namespace', spec.namespace) &&
    lacksOwn('kube-context', context)
  );
}

/** helmfile's own flags come before those of `args`, which follow the mark in a diff and `--pending` in a list. */
function isGivenFirst({ flags }: Arguments, flag: string): boolean {
  const end = flags.findIndex(({ name }) => name === NO_DIFF_ARGS || name === 'pending');
  return flags.slice(0, end).some(({ name }) => name === flag);
}
