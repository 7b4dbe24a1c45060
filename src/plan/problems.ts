import type { Problem } from './types.js';

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}
