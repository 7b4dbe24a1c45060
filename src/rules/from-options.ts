// Rules as they are given by flag, or to the library.
import { KplanError } from '../objects/errors.js';
import type { Gate } from '../plan/gate-cases.js';
import type { Action } from '../plan/types.js';
import { parsePattern, type Rule, type RuleScope, type RuleSet } from './rule.js';

/** Each is the option of the same name; docs/rules.md describes them. */
export interface RuleOptions {
  readonly filter?: readonly string[];
  readonly ignore?: readonly string[];
  readonly ignoreManager?: readonly string[];
  readonly onlyOwned?: boolean;
  readonly mask?: readonly string[];
  /** The file of rules. By default, the nearest kplan.yaml in or above the current folder; `false` for none. */
  readonly config?: string | false;
  /** Gates, beside those of the file. The plan records which of them trip. */
  readonly failOn?: readonly Gate[];
  readonly onlyKind?: readonly string[];
  readonly onlyNamespace?: readonly string[];
  readonly onlyName?: readonly string[];
  readonly onlyAction?: readonly Action[];
}

type Instructions = Pick<RuleOptions, 'filter' | 'ignore' | 'ignoreManager' | 'onlyOwned' | 'mask'>;

/** `name` gives what stands before a rule's text in messages, such as `--ignore`. */
export function rulesOf(
  instructions: Instructions,
  scope: RuleScope,
  name: (instruction: keyof Instructions) => string,
): Rule[] {
  const each = (
    instruction: Exclude<keyof Instructions, 'onlyOwned'>,
    make: (text: string, label: string) => Rule,
  ): Rule[] =>
    (instructions[instruction] ?? []).map((text) => {
      const label = `${name(instruction)} ${shortened(text)}`;
      if (text.trim() !== '') return naming(name(instruction), () => make(text, label));
      throw new KplanError('invalid-rule', `${name(instruction)} is empty`, {
        hint: 'Give it a value, or leave it out.',
      });
    });
  return [
    ...(instructions.onlyOwned ? [{ type: 'only-owned', label: name('onlyOwned'), scope } as const] : []),
    ...each('ignoreManager', (manager, label) => ({ type: 'ignore-manager', manager, label, scope })),
    ...each('mask', (text, label) => ({ type: 'mask', path: parsePattern(text), label, scope })),
    ...each('ignore', (text, label) => ({ type: 'ignore', path: parsePattern(text), label, scope })),
    ...each('filter', (program, label) => ({ type: 'filter', program, label, scope })),
  ];
}

export function ruleSetOf(options: RuleOptions): RuleSet {
  const { onlyKind: kinds, onlyNamespace: namespaces, onlyName: names, onlyAction: actions } = options;
  return { rules: rulesOf(options, {}, flagOf), view: { kinds, namespaces, names, actions } };
}

/** `--ignore-manager` for `ignoreManager`. */
function flagOf(instruction: string): string {
  return `--${instruction.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)}`;
}

export function shortened(text: string): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return `'${line.length > 100 ? `${line.slice(0, 99)}…` : line}'`;
}

/** Says which rule an error is about. */
export function naming<T>(where: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    throw new KplanError('invalid-rule', `${where}: ${error.message}`, { hint: error.hint, cause: error });
  }
}
