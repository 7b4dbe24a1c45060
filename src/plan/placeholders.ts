// The texts that stand in a plan for values that it does not hold. They are part of the plan's format.

export const UNKNOWN = '(known after apply)';

/** `same` is a secret that does not change. `old` and `new` are the two sides of one that does. */
export const MASKS = { same: '(sensitive)', old: '(sensitive, old)', new: '(sensitive, new)' } as const;

export function holdsMask(text: string): boolean {
  return Object.values(MASKS).some((mask) => text.includes(mask));
}
