/** `same`: the value does not change, or the object has only one side. `old` and `new`: the two sides of a change. */
export type MaskSide = 'same' | 'old' | 'new';

/** The text that stands for a secret. It must differ between `old` and `new`, or the change would vanish. */
export type MaskStyle = (side: MaskSide, bytes: number) => string;

/** Tells nothing of the value, not even its length. */
export const PLAIN_MASK: MaskStyle = (side) => (side === 'same' ? '(sensitive)' : `(sensitive, ${side})`);
