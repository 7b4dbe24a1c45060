import { describe, expect, test } from 'vitest';
import { decideRelease } from '../../../src/orchestrators/sveltos/deploy/release-decision.js';
import { conflictOver } from '../../../src/orchestrators/sveltos/model/conflicts.js';
import { CHART, profileOf, refs } from '../../support/profiles.js';

describe('a profile', () => {
  test("gets its definition's defaults, also in place of nulls", () => {
    const { spec } = profileOf({ helmCharts: [{ ...CHART, options: null }], policyRefs: refs('a'), tier: null });
    expect(spec).toMatchObject({
      syncMode: 'Continuous',
      tier: 100,
      stopMatchingBehavior: 'WithdrawPolicies',
      helmCharts: [{ helmChartAction: 'Install', options: { installOptions: { createNamespace: true } } }],
      policyRefs: [{ deploymentType: 'Remote', tier: 100, optional: false }],
    });
  });

  test('warns of a misspelt field, which would otherwise give an empty plan', () => {
    expect(profileOf({ helmChart: [CHART], validateHealths: [{ name: 'x' }] }).warnings).toMatchObject([
      {
        code: 'unknown-profile-field',
        message: 'p.yaml: ClusterProfile/p: unknown field spec.helmChart, which is ignored',
        hint: 'Did you mean helmCharts?',
      },
    ]);
  });

  test.each([
    [{ syncMode: 'dryrun' }, 'spec.syncMode: expected one of'],
    [{ clusterSelector: 'env=prod' }, 'spec.clusterSelector: expected object'],
    [{ helmCharts: [{ ...CHART, releaseName: undefined }] }, 'spec.helmCharts[0].releaseName: is required'],
    [{ helmCharts: [{ ...CHART, values: { a: 1 } }] }, 'spec.helmCharts[0].values: expected string'],
    [{ policyRefs: [{ name: 'a' }] }, 'spec.policyRefs[0]: needs either kind and name, or remoteURL'],
  ])('%j is refused', (spec, message) => {
    expect(profileOf(spec).fault.message).toContain(`p.yaml: ClusterProfile/p: ${message}`);
  });
});

test.each([
  ['no release', { record: undefined }, 'deploy'],
  ['a failed release', { status: 'failed' }, 'deploy'],
  ['nothing new', {}, 'leave'],
  ['the same version with a v', { chartVersion: 'v1.0.0' }, 'leave'],
  ['another version', { chartVersion: '1.0.1' }, 'deploy'],
  ['a range of versions', { chartVersion: '1.x' }, 'if-different'],
  ['a changed value', { values: { a: 2, b: 1 } }, 'deploy'],
  ['a removed value', { values: { a: 1 } }, 'deploy'],
  ['a removed value, with no stored hash', { values: { a: 1 }, managed: undefined }, 'leave'],
  ['no values, which keeps the old ones', { values: {} }, 'leave'],
  ['no values, with resetValues', { values: {}, upgradeOptions: { resetValues: true } }, 'deploy'],
  ['patches', { patched: true }, 'if-different'],
  ['patches that were removed', { managed: { hasPatchesHash: true } }, 'if-different'],
])('Sveltos, given %s', (_, { status = 'deployed', chartVersion = '1.0.0', upgradeOptions, ...facts }, decision) => {
  const [chart] = profileOf({ helmCharts: [{ ...CHART, chartVersion, options: { upgradeOptions } }] }).spec.helmCharts;
  const values = { a: 1, b: 1 };
  const record = { status, values, chart: { version: '1.0.0' } };
  expect(decideRelease({ chart, values, record, managed: { hasValuesHash: true }, patched: false, ...facts })).toBe(
    decision,
  );
});

test.each([
  [['q', 100, 'a', 100], true],
  [['q', 101, 'a', 100], false],
  [['p', 100, 'a', 100], false],
  [['p', 100, 'b', 100], true],
  [['p', 100, 'b', 101], false],
])('an object held by %j conflicts with profile p and reference a, at tier 100: %s', (held, isConflict) => {
  const holder = ([profile, tier, label, referenceTier]) => ({
    profile,
    tier,
    reference: { label, tier: referenceTier },
  });
  expect(conflictOver('it', holder(held), holder(['p', 100, 'a', 100]))?.code).toBe(
    isConflict ? 'profile-conflict' : undefined,
  );
});
