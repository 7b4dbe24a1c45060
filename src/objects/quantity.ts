import type { Json } from './json.js';

const QUANTITY = /^([-+]?)(\d{0,40})(?:\.(\d{0,40}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d{1,2}))?$/;
const DECIMAL: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
/** The prefixes of Ki, Mi and so on. */
const BINARY = 'KMGTPE';
/** Amounts are counted in billionths. */
export const ONE = 1_000_000_000n;

/** A Kubernetes quantity (`100m`, `1.5Gi`, `2`) in billionths; undefined for anything else. */
export function parseQuantity(value: Json | undefined): bigint | undefined {
  if (value == null || typeof value === 'object' || typeof value === 'boolean') return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal = '', exponent] = QUANTITY.exec(String(value)) ?? [];
  if (whole + fraction === '') return undefined;
  const binaryPower = binary ? BINARY.indexOf(binary) + 1 : 0;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binaryPower);
  const power = 9 - fraction.length + (DECIMAL[decimal] ?? Number(exponent ?? 0));
  const size = power >= 0 ? digits * 10n ** BigInt(power) : digits / 10n ** BigInt(-power);
  return sign === '-' ? -size : size;
}

export function sameQuantity(a: Json | undefined, b: Json | undefined): boolean {
  const amount = parseQuantity(a);
  return amount !== undefined && amount === parseQuantity(b);
}

/** The shortest exact spelling, as the server would choose it. `binary` prefers Ki, Mi, Gi. */
export function formatQuantity(amount: bigint, binary: boolean): string {
  if (amount === 0n) return '0';
  if (binary && amount % (ONE * 1024n) === 0n) {
    const power = [6, 5, 4, 3, 2].find((n) => amount % (ONE * 1024n ** BigInt(n)) === 0n) ?? 1;
    return `${amount / (ONE * 1024n ** BigInt(power))}${BINARY.charAt(power - 1)}i`;
  }
  const suffixes = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
  const step = suffixes.findLastIndex((_, n) => amount % 1000n ** BigInt(n) === 0n);
  return `${amount / 1000n ** BigInt(step)}${suffixes[step]}`;
}
