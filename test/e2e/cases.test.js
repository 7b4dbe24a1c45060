// Every folder of test/cases: deploy old/, plan new/, deploy it for real, and compare.
import path from 'node:path';
import { describe, test } from 'vitest';
import { expectFindings } from '../support/case-findings.js';
import { startCluster, useCluster } from '../support/cluster.js';
import { expectFaithfulCase, readCases } from '../support/fidelity.js';
import { programOrSkip } from '../support/optional-programs.js';
import { ROOT } from '../support/programs.js';
import { isKubernetesBefore, OLD_KUBERNETES } from '../support/versions.js';

const cases = readCases(path.join(ROOT, 'test', 'cases'));

describe.each([4, 3])('with Helm %i', (helm) => {
  const shared = useCluster();
  // A case of another tool runs once.
  for (const spec of cases.filter(({ tool, helm: only }) => (only ?? (tool === 'helm' ? helm : 4)) === helm)) {
    const isTooOld = isKubernetesBefore(Number(spec.kubernetes?.split('.')[1] ?? 0));
    test(spec.name, async ({ onTestFinished, skip }) => {
      skip(isTooOld, OLD_KUBERNETES);
      if (spec.tool === 'kapp') programOrSkip(skip, 'kapp');
      const own = spec.ownCluster && (await startCluster());
      if (own) onTestFinished(own.stop);
      expectFindings(await expectFaithfulCase(own || shared, spec, helm), spec.name, helm);
    });
  }
});
