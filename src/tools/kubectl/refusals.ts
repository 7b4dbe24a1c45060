// The flags for which kubectl refuses a command, before it reads anything.
import { isOn, valueOf, type Arguments } from '../../flags/flags.js';
import { DURATION, INTEGER, unreadableValues } from '../../flags/values.js';

const SYNTAXES = {
  timeout: DURATION,
  'log-flush-frequency': DURATION,
  'grace-period': INTEGER,
  v: INTEGER,
  cascade: {
    pattern: /^(background|foreground|orphan|[01tTfF]|true|True|TRUE|false|False|FALSE)$/,
    description: 'background, foreground or orphan',
  },
};

/** A condition, and what to say if it holds. */
type Rule = readonly [unknown, string];

export function refusalsOfFlags(verb: string, args: Arguments): string[] {
  const rules = Object.hasOwn(RULES, verb) ? RULES[verb]?.(args) : undefined;
  return [...unreadableValues(args, SYNTAXES), ...(rules ?? []).flatMap(([holds, fault]) => (holds ? [fault] : []))];
}

function gracePeriodOf(args: Arguments): number {
  return Number(valueOf(args, 'grace-period') ?? -1);
}

const RULES: Readonly<Record<string, (args: Arguments) => readonly Rule[]>> = {
  apply: (args) => [
    [
      isOn(args, 'prune') && isOn(args, 'server-side') && !valueOf(args, 'applyset'),
      '--prune works with --server-side only through --applyset',
    ],
  ],
  replace: (args) => [
    [!isOn(args, 'force') && gracePeriodOf(args) >= 0, '--grace-period needs --force'],
    [!isOn(args, 'force') && /[1-9]/.test(valueOf(args, 'timeout') ?? ''), '--timeout needs --force'],
  ],
  delete(args) {
    const selects = valueOf(args, 'selector') || valueOf(args, 'field-selector');
    const isByName = args.positionals.length > 1 || args.positionals[0]?.includes('/');
    return [
      [isOn(args, 'all') && selects, '--all cannot be used with a selector'],
      [isOn(args, 'all-namespaces') && isByName, '--all-namespaces cannot be used with a name'],
      [
        isOn(args, 'force') && (gracePeriodOf(args) > 0 || isOn(args, 'now')),
        '--force cannot be used with a grace period above 0',
      ],
      [isOn(args, 'now') && gracePeriodOf(args) !== -1, '--now cannot be used with --grace-period'],
      [(valueOf(args, 'output') || 'name') !== 'name', 'its only output format is name'],
    ];
  },
};
