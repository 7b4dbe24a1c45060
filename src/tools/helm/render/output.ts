// What helm printed, or why it would not.
import type { Finished } from '../../../host/programs.js';

/** Helm would not render. Its text is not yet fit to show. */
export class HelmFailure extends Error {
  constructor(
    message: string,
    /** From the Secrets that the chart had looked up. */
    readonly secrets: readonly string[] = [],
  ) {
    super(message);
  }
}

export function failureOf({ status, stderr }: Finished, secrets?: readonly string[]): HelmFailure {
  const ending = status === null ? 'a signal' : `status ${status}`;
  return new HelmFailure(stderr.trim() || `helm ended with ${ending}`, secrets);
}

/** Without the lines of an OCI pull. */
export function outputOf(finished: Finished): string {
  if (finished.status !== 0) throw failureOf(finished);
  return finished.stdout.replace(/^((Pulled|Digest): .*\n)+/, '');
}

/** A dry run's JSON. The lines of a pull, or of a dependency's update, may come ahead of it. */
export function jsonIn(stdout: string): string {
  return stdout.slice(Math.max(0, stdout.search(/^\{/m)));
}
