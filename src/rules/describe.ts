// Rules in words that are the same however a rule was given, so that two plans' rules can be compared.
import { formatPath } from '../objects/path.js';
import type { Rule, RuleSet } from './rule.js';

export function describeRules({ rules, view }: RuleSet): string[] {
  const filters = Object.entries(view).map(
    ([noun, list]: [string, readonly string[]]) => `only ${noun} ${list.join()}`,
  );
  return [...rules.map((rule) => instructionOf(rule) + scopeOf(rule)), ...filters];
}

function instructionOf(rule: Rule): string {
  if (rule.type === 'only-owned') return rule.type;
  if (rule.type === 'ignore-manager') return `${rule.type} ${rule.manager}`;
  return `${rule.type} ${rule.type === 'filter' ? rule.program.trim() : formatPath(rule.path)}`;
}

function scopeOf({ scope }: Rule): string {
  // An empty text is a limit too: it stands for the core group, or for no namespace.
  const limits = Object.entries(scope).filter(([, value]) => value !== undefined);
  const parts = limits.map(([key, value]) => `${key} ${JSON.stringify(value)}`);
  return parts.length > 0 ? `, for ${parts.sort().join(' and ')}` : '';
}
