// Runs once before the end-to-end tests, so that `npx vitest run FILE` works without `npm test`.
import { buildIfStale } from '../../scripts/lib/project.mjs';
import { ensureToolchain } from '../../scripts/lib/toolchain.mjs';

export default function setup() {
  buildIfStale();
  process.env.KPLAN_TOOLCHAIN ??= JSON.stringify(ensureToolchain());
}
