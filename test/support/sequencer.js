// Vitest starts the largest files first. Some small ones run the longest, and would leave one worker to finish alone.
import path from 'node:path';
import { BaseSequencer } from 'vitest/node';

const LONGEST = ['cases', 'rollouts', 'package', 'differential', 'never-writes'].map((name) => `${name}.test.js`);

/** The longest files, then the other end-to-end files, then the unit tests, which are short enough to fill any gap. */
function turnOf({ project, moduleId }) {
  if (project.name === 'unit') return 2;
  return LONGEST.includes(path.basename(moduleId)) ? 0 : 1;
}

export class LongestFirst extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files);
    return sorted.toSorted((a, b) => turnOf(a) - turnOf(b));
  }
}
