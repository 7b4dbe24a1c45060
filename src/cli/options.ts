import {
  durationOf,
  integerOf,
  isOn,
  listOf,
  parseArguments,
  usageError,
  valueOf,
  type Arguments,
  type Flags,
} from '../flags/flags.js';
import type { Host } from '../host/host.js';
import { GENERAL_GATES } from '../plan/gate-cases.js';
import type { ExitPolicy } from '../plan/gates.js';
import { MODES, type Mode, type Plan } from '../plan/types.js';
import type { PlanOptions } from '../planner/options.js';
import { FORMATS, YAML_STATES, type Format, type RenderOptions, type YamlState } from '../report/options.js';
import { loadRules, type ConfigText } from '../rules/load.js';
import type { Invocation, Io } from './command.js';
import { COMPARISON_FLAGS, readRuleFlags, VIEW_FLAGS } from './rule-flags.js';

/** The options of every command that prints a plan, under the headings that help gives them. */
export const PLAN_FLAG_GROUPS: Readonly<Record<string, Flags>> = {
  'Common options': {
    output: { short: 'o', value: 'FORMAT', choices: FORMATS, help: 'How to print the plan; text by default' },
    'fail-on': { value: 'LIST', help: `Exit 4 on a problem's code, or on any of: ${GENERAL_GATES.join(', ')}` },
    out: { value: 'PLAN.json', help: 'Also save the plan, for kplan show, --expect and kplan verify' },
    expect: { value: 'PLAN.json', help: 'Print only what differs from this approved plan; exit 4 if anything does' },
    'detailed-exitcode': { help: 'Exit 2 if there are changes' },
  },
  'What is checked': {
    mode: { value: 'MODE', choices: MODES, help: 'What is compared; server by default, or KPLAN_MODE' },
    'three-way-merge': { help: 'The same as --mode three-way' },
    'as-deployer': { help: "The credentials are the deployer's: a missing permission fails the command" },
    'no-forecast': { help: 'Do not check whether the workloads will still run' },
  },
  'How the plan is printed': {
    'show-secrets': { help: 'Do not mask secrets' },
    'context-lines': { short: 'C', value: 'LINES', help: 'Unchanged lines around each change; -1 shows everything' },
    color: { bare: 'always', choices: ['always', 'never', 'auto', 'true', 'false'], help: 'Colour, even in a pipe' },
    'no-color': { help: 'No colour; NO_COLOR does the same' },
    'raw-diff': { help: 'The same as -o raw-diff' },
    'yaml-state': { value: 'STATE', choices: YAML_STATES, help: 'The state that -o yaml prints; submitted by default' },
    'max-size': { value: 'CHARACTERS', help: 'The most that -o markdown may take; 65536 by default' },
  },
  'Rules, which hide noise or mask more': COMPARISON_FLAGS,
  'Filters, which show a part of the plan': VIEW_FLAGS,
  'Slow or many clusters': {
    timeout: { value: 'DURATION', help: 'Give up on a cluster after this long' },
    concurrency: { value: 'N', help: 'Clusters planned at once' },
  },
};

export const PLAN_FLAGS: Flags = Object.fromEntries(Object.values(PLAN_FLAG_GROUPS).flatMap(Object.entries));

export const CONTEXTS_FLAG: Flags = {
  contexts: { value: 'GLOB[,GLOB]', help: 'Work on each matching kubeconfig context' },
};

export const PASS_FLAG: Flags = {
  'pass-flag': {
    value: 'NAME[=]',
    help: "Accept a flag of the tool that kplan does not know; goes before the tool's name",
  },
};

export function contextsOf(args: Arguments): string[] | undefined {
  return valueOf(args, 'contexts') === undefined ? undefined : listOf(args, 'contexts');
}

export interface CommandOptions extends ExitPolicy {
  readonly plan: PlanOptions;
  readonly render: RenderOptions & { readonly format: Format };
  readonly out: string | undefined;
  /** What `--expect` names. */
  readonly approved: Plan | undefined;
  readonly timeoutMs: number | undefined;
  readonly concurrency: number | undefined;
}

/** Reads a command's words, with its own flags and the plan's, and joins them to the options that came before its name. */
export function readInvocation({ leading, words }: Invocation, command: string, flags: Flags): Arguments {
  const given = parseArguments(words, { ...PLAN_FLAGS, ...flags }, { command: `kplan ${command}` });
  return { ...given, flags: [...leading.flags, ...given.flags] };
}

export async function readOptions(args: Arguments, io: Io, reviewed?: ConfigText): Promise<CommandOptions> {
  const mode = modeOf(args, io.env);
  const expected = valueOf(args, 'expect');
  const rules = await loadRules(readRuleFlags(args), io, reviewed);
  return {
    plan: {
      mode,
      showSecrets: isOn(args, 'show-secrets'),
      asDeployer: isOn(args, 'as-deployer'),
      forecast: !isOn(args, 'no-forecast'),
      ...rules,
    },
    render: {
      format: isOn(args, 'raw-diff') ? 'raw-diff' : ((valueOf(args, 'output') ?? 'text') as Format),
      color: usesColor(args, io),
      context: integerOf(args, 'context-lines', -1),
      yamlState: valueOf(args, 'yaml-state') as YamlState | undefined,
      maxSize: integerOf(args, 'max-size', 1),
    },
    failOn: rules.gates?.given,
    recordedGates: true,
    detailedExitcode: isOn(args, 'detailed-exitcode'),
    out: valueOf(args, 'out'),
    approved: expected === undefined ? undefined : await (await import('./saved-plans.js')).readSavedPlan(expected, io),
    timeoutMs: durationOf(args, 'timeout') || undefined,
    concurrency: integerOf(args, 'concurrency', 1),
  };
}

function modeOf(args: Arguments, env: Host['env']): Mode {
  const flagged = valueOf(args, 'mode');
  if (isOn(args, 'three-way-merge')) {
    if (flagged === undefined || flagged === 'three-way') return 'three-way';
    throw usageError(`--three-way-merge contradicts --mode ${flagged}`);
  }
  const name = flagged ?? (env.KPLAN_MODE || 'server');
  const mode = MODES.find((known) => known === name);
  if (mode) return mode;
  throw usageError(`KPLAN_MODE cannot be ${JSON.stringify(name)}`, `Use one of: ${MODES.join(', ')}.`);
}

function usesColor(args: Arguments, { env, stdoutIsTerminal }: Io): boolean {
  const asked = isOn(args, 'no-color') ? 'never' : (valueOf(args, 'color') ?? 'auto');
  if (asked === 'auto') return stdoutIsTerminal && !env.NO_COLOR && env.TERM !== 'dumb';
  return asked === 'always' || asked === 'true';
}
