// Ends every run with one line that counts the tests that did not run, by reason.

function describeSkips(reasons) {
  if (reasons.length === 0) return 'Skipped: none.';
  const counts = [...new Set(reasons)]
    .sort()
    .map((reason) => `${reason}: ${reasons.filter((other) => other === reason).length}`);
  return `Skipped: ${reasons.length} (${counts.join('; ')}).`;
}

export default class SkipReporter {
  reasons = [];

  onTestRunEnd(modules) {
    const skipped = modules.flatMap(({ children }) => [...children.allTests('skipped')]);
    this.reasons = skipped.map((test) => test.result().note ?? 'not selected, or its set-up failed');
  }

  /** Vitest prints its own summary at this point, just before this line. */
  onFinished() {
    console.log(describeSkips(this.reasons));
  }
}
