import { integerOf, isOn, listOf, usageError, valueOf, valuesOf, type Arguments } from '../flags/flags.js';
import type { Environment } from '../host/host.js';
import type { Mode } from '../plan/types.js';
import type { SubcommandName } from './flags.js';
import type { HelmDiffOptions } from './formats/options.js';
import { linePattern } from './line-pattern.js';

function isModeFlagged(args: Arguments): boolean {
  return valueOf(args, 'mode') !== undefined || isOn(args, 'three-way-merge');
}

/** Whether the mode was named, as against implied by one of helm-diff's own flags. */
export function isModeNamed(args: Arguments, env: Environment): boolean {
  return isModeFlagged(args) || !!env.KPLAN_MODE;
}

/** `named` is what kplan's usual options come to. Only an upgrade and a rollback have live objects to compare with. */
export function diffMode(subcommand: SubcommandName, args: Arguments, env: Environment, named: Mode): Mode {
  if (subcommand !== 'upgrade' && subcommand !== 'rollback') {
    if (named === 'source' || !isModeFlagged(args)) return 'source';
    throw usageError(`diff ${subcommand} compares two sets of manifests, so its only mode is source`);
  }
  if (isModeNamed(args, env)) return named;
  if (isOn(args, 'force', 'force-replace')) return 'server';
  const byVariable = env.HELM_DIFF_THREE_WAY_MERGE === 'true' && valueOf(args, 'three-way-merge') === undefined;
  return subcommand === 'upgrade' && (byVariable || isOn(args, 'take-ownership')) ? 'three-way' : 'source';
}

export function reportOptions(args: Arguments): Omit<HelmDiffOptions, 'namespace' | 'color'> {
  const share = valueOf(args, 'find-renames') ?? '0';
  if (!/^\d*\.?\d+$/.test(share)) {
    throw usageError(`--find-renames cannot be ${JSON.stringify(share)}`, 'Give a share of the lines, such as 0.5.');
  }
  const isNegative = /^-[1-9]\d*$/.test(valueOf(args, 'context') ?? '');
  return {
    context: isNegative ? -1 : (integerOf(args, 'context', -1) ?? integerOf(args, 'context-lines', -1)),
    suppress: [...listOf(args, 'suppress'), ...(isOn(args, 'suppress-secrets') ? ['Secret'] : [])],
    suppressLines: valuesOf(args, 'suppress-output-line-regex').map(linePattern),
    findRenames: Number(share),
    stripTrailingCr: isOn(args, 'strip-trailing-cr'),
    showsSecrets: isOn(args, 'show-secrets'),
    decodeSecrets: isOn(args, 'show-secrets-decoded'),
  };
}
