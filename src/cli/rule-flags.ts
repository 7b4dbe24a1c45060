import { isOn, listOf, usageError, valueOf, valuesOf, type Arguments, type Flags } from '../flags/flags.js';
import { ACTIONS, type Action } from '../plan/types.js';
import type { RuleOptions } from '../rules/from-options.js';
import { gateNamed } from '../rules/gate-policy.js';

export const COMPARISON_FLAGS: Flags = {
  filter: { value: 'JQ', help: 'Run a jq program on both sides of every object first; repeatable' },
  ignore: { value: 'PATH', help: 'Leave out a path or JSON pointer, with wildcards; repeatable' },
  'ignore-manager': { value: 'NAME', help: 'Leave out the fields that a field manager owns; repeatable' },
  'only-owned': { help: 'Compare only the fields that the deploying tool owns' },
  mask: { value: 'PATH', help: 'Treat the values at a path as secret; repeatable' },
  config: { value: 'FILE', help: 'Read and trust this file, not the nearest kplan.yaml' },
  'no-config': { help: 'Read no kplan.yaml' },
};

export const VIEW_FLAGS: Flags = {
  'only-kind': { value: 'GLOB[,GLOB]', help: 'Show only these kinds' },
  'only-namespace': { value: 'GLOB[,GLOB]', help: 'Show only objects in these namespaces' },
  'only-name': { value: 'GLOB[,GLOB]', help: 'Show only objects with these names' },
  'only-action': { value: 'LIST', help: `Show only these actions: ${ACTIONS.join(', ')}` },
  kind: { value: 'GLOB[,GLOB]', help: 'The same as --only-kind' },
  name: { value: 'GLOB[,GLOB]', help: 'The same as --only-name' },
  action: { value: 'LIST', help: 'The same as --only-action' },
};

export const RULE_FLAGS: Flags = { ...COMPARISON_FLAGS, ...VIEW_FLAGS };

export function readRuleFlags(args: Arguments): RuleOptions {
  const only = (noun: string): string[] => [...listOf(args, `only-${noun}`), ...listOf(args, noun)];
  return {
    filter: valuesOf(args, 'filter'),
    ignore: valuesOf(args, 'ignore'),
    ignoreManager: listOf(args, 'ignore-manager'),
    onlyOwned: isOn(args, 'only-owned'),
    mask: valuesOf(args, 'mask'),
    config: isOn(args, 'no-config') ? false : valueOf(args, 'config') || undefined,
    failOn: listOf(args, 'fail-on').map((word) => gateNamed(word, '--fail-on', 'usage')),
    onlyKind: only('kind'),
    // `--namespace` is the tools' own.
    onlyNamespace: listOf(args, 'only-namespace'),
    onlyName: only('name'),
    onlyAction: only('action').map(actionNamed),
  };
}

function actionNamed(word: string): Action {
  const action = ACTIONS.find((known) => known === word.trim());
  if (action) return action;
  throw usageError(`there is no action ${JSON.stringify(word)}`, `Use any of: ${ACTIONS.join(', ')}.`);
}
