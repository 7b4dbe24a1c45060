// Programs that `npm test` does not install. A test that lacks one is skipped, and counted with that reason.
import { findPrograms } from '../../scripts/lib/toolchain.mjs';

/** `.ci/run` sets this to the programs that it installs. */
const REQUIRED = process.env.KPLAN_TEST_REQUIRES?.split(' ') ?? [];

export function hasProgram(name) {
  return findPrograms([name]).length > 0;
}

/** The program's file. `skip` is the running test's. */
export function programOrSkip(skip, name, file = findPrograms([name])[0]) {
  if (!file && REQUIRED.includes(name)) {
    throw new Error(`${name} is required by KPLAN_TEST_REQUIRES, and not on the PATH`);
  }
  skip(!file, `no ${name} on the PATH`);
  return file;
}
