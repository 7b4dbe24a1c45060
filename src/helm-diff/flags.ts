// The command line of helm-diff.
import { defineFlags, parseBoolean, takesNextWord, type Flag, type Flags, type GivenFlag } from '../flags/flags.js';
import type { Environment } from '../host/host.js';
import { CONNECTION_FLAGS, HELM_VERBS, VALUE_FLAGS } from '../tools/helm/flags.js';

/** The release of helm-diff whose interface this is. */
export const HELM_DIFF_VERSION = '3.15.11';

/** Of every subcommand. */
export const REPORT_FLAGS: Flags = {
  output: { short: 'o', value: 'FORMAT', help: 'diff (default), simple, json, structured, template or dyff' },
  context: { short: 'C', value: 'LINES', help: 'Unchanged lines around each change; all by default' },
  mode: {
    value: 'MODE',
    choices: ['source', 'three-way', 'server', 'full'],
    help: 'What is compared; source by default, or KPLAN_MODE',
  },
  suppress: { value: 'KIND', help: 'Hide the bodies of this kind' },
  'suppress-secrets': { short: 'q', help: 'The same as --suppress Secret' },
  'suppress-output-line-regex': { value: 'REGEX', help: 'Drop the lines that match' },
  'show-secrets-decoded': { help: 'Show secrets, decoded' },
  'find-renames': {
    short: 'D',
    value: 'SHARE',
    help: 'Pair a removed and an added object if less than this share of lines differs',
  },
  'strip-trailing-cr': { help: 'Ignore a carriage return at the end of a line' },
  'normalize-manifests': { help: 'Accepted; manifests are always normalized' },
  'include-tests': { help: 'Compare test hooks too' },
};

export const CHART_FLAGS: Flags = {
  ...VALUE_FLAGS,
  ...defineFlags('post-renderer= post-renderer-args= a,api-versions= kube-version= include-crds enable-dns'),
};

export const UPGRADE_FLAGS: Flags = {
  'allow-unreleased': { help: 'upgrade: take a missing release for an empty one; --install does the same' },
  'dry-run': {
    bare: 'client',
    choices: ['client', 'true', 'server', 'false'],
    help: 'upgrade: with client or true, use no cluster',
  },
  'disable-validation': { help: 'upgrade: render without the cluster' },
  'no-hooks': { help: 'upgrade: leave hooks out' },
  'take-ownership': { help: 'upgrade: report changes of owner; implies --three-way-merge' },
  force: { help: 'upgrade: preview a replacement' },
};

const ON_A_CLUSTER: Flags = { ...CONNECTION_FLAGS, ...defineFlags('debug') };
/** kplan has options of these names, and they mean nothing to a render. */
const NOT_FOR_HELM = ['output', 'color', 'timeout', 'dry-run'];
export const HELM_UPGRADE_FLAGS: Flags = Object.fromEntries(
  Object.entries(HELM_VERBS.upgrade ?? {}).filter(([name]) => !NOT_FOR_HELM.includes(name)),
);

interface Subcommand {
  readonly operands: string;
  readonly flags: Flags;
}

export const SUBCOMMANDS = {
  upgrade: { operands: 'RELEASE CHART', flags: { ...HELM_UPGRADE_FLAGS, ...CHART_FLAGS, ...UPGRADE_FLAGS } },
  revision: { operands: 'RELEASE REVISION [REVISION]', flags: ON_A_CLUSTER },
  rollback: { operands: 'RELEASE REVISION', flags: ON_A_CLUSTER },
  release: { operands: '[NAMESPACE/]RELEASE [NAMESPACE/]RELEASE', flags: ON_A_CLUSTER },
  local: { operands: 'CHART CHART', flags: { ...CHART_FLAGS, ...defineFlags('release= n,namespace= debug') } },
} as const satisfies Record<string, Subcommand>;
export type SubcommandName = keyof typeof SUBCOMMANDS;

export function isSubcommand(word: string | undefined): word is SubcommandName {
  return Object.hasOwn(SUBCOMMANDS, word ?? '');
}

/** The variables as flags, to go before the user's own, which then win. */
export function flagsFromEnvironment(env: Environment, subcommand: SubcommandName): GivenFlag[] {
  const color = parseBoolean(env.HELM_DIFF_COLOR);
  const values = {
    color: color === undefined ? undefined : String(color),
    output: env.HELM_DIFF_OUTPUT,
    context: subcommand === 'upgrade' ? env.HELM_DIFF_OUTPUT_CONTEXT : undefined,
  };
  return Object.entries(values).flatMap(([name, value]) => (value ? [{ name, value }] : []));
}

/** For HELM_DIFF_IGNORE_UNKNOWN_FLAGS. */
export function withoutUnknownFlags(words: readonly string[], flags: Flags): string[] {
  const kept: string[] = [];
  let at = 0;
  while (at < words.length && words[at] !== '--') {
    const { length, isUnknownFlag } = readWord(words[at] ?? '', words[at + 1], flags);
    if (!isUnknownFlag) kept.push(...words.slice(at, at + length));
    at += length;
  }
  return [...kept, ...words.slice(at)];
}

/** `length` is 2 for a flag that takes the next word as its value. */
function readWord(word: string, next: string | undefined, flags: Flags): { length: number; isUnknownFlag: boolean } {
  const [, long, short, joinedValue] = /^(?:--([^=]+)|-(.))(.*)$/s.exec(word) ?? [];
  const isPositional = joinedValue === undefined;
  if (isPositional) return { length: 1, isUnknownFlag: false };

  const isThisFlag = ([name, flag]: [string, Flag]): boolean => (long ? name === long : flag.short === short);
  const flag = Object.entries(flags).findLast(isThisFlag)?.[1];
  // As in Go's pflag, an unknown flag takes the next word along unless that is a flag.
  const wantsValue = flag ? takesNextWord(flag) : next !== undefined && !next.startsWith('-');
  return { length: wantsValue && !joinedValue ? 2 : 1, isUnknownFlag: !flag };
}
