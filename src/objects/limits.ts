import { KplanError } from './errors.js';

const MIB = 1024 * 1024;

/** Far above what people deploy, and low enough that a refusal is quick. docs/limits.md lists them. */
export const LIMITS = {
  fileBytes: 64 * MIB,
  /** A whole fleet's plan can be large. Node holds no longer string, so none that kplan wrote is over this. */
  savedPlanBytes: 512 * MIB,
  decompressedBytes: 128 * MIB,
  archiveFiles: 100_000,
  checkoutFiles: 500_000,
  /** Each level of Kustomizations within Kustomizations, or Applications within Applications, takes one. */
  mergeRounds: 100,
  generatedApplications: 10_000,
  helmfileReleases: 5_000,
  nesting: 200,
  /** What aliases may add to one YAML document: values, and characters of text. */
  aliasValues: 1_000_000,
  aliasCharacters: 64 * MIB,
} as const;

export function mebibytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}

export function limitExceeded(source: string, limit: string): KplanError {
  return new KplanError('limit-exceeded', `${source}: exceeds the limit of ${limit}`, {
    hint: 'Check that this is the input you meant; if it is, split it.',
  });
}
