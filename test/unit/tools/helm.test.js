// What Helm sends for an object, and when it will not start. test/cases holds the same to the real Helm.
import { expect, test } from 'vitest';
import { parseHelmCommand } from '../../../src/tools/helm/command.js';
import { POLICY, updateSteps } from '../../../src/tools/helm/decide.js';
import { methodOf } from '../../../src/tools/helm/method.js';
import { flagProblems, historyProblems, ownershipProblems } from '../../../src/tools/helm/preflight.js';
import { credentialsIn } from '../../../src/tools/helm/values-input.js';
import { configMap } from '../../support/objects.js';
import { observed, widget, writeOf } from '../../support/steps.js';

const commandOf = (line) => parseHelmCommand(line.split(' '), { env: {} });
const codesOf = (problems) => problems.map(({ code }) => code);

/** `line` is Helm's major version and a command. An upgrade is of a release that this version installed. */
function updateOf(line, { previous, desired, live = null }) {
  const major = Number(line[0]);
  const { verb, args } = commandOf(line.slice(2));
  const facts = { release: { name: 'app', namespace: 'shop' }, major, auto: true, migrates: false };
  return {
    method: methodOf(args, facts),
    operation: verb,
    previous: previous ? [observed(previous, live)] : [],
    desired: desired ? [observed(desired, live)] : [],
    takesOwnership: line.includes('--take-ownership'),
    refusesStrays: verb === 'rollback' && major === 3,
    deployed: new Set(),
  };
}

const ownedBy = (release) => ({
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': 'shop' },
});
const OLD = configMap('a', { key: 'old' });
const NEW = configMap('a', { key: 'new' });
const LIVE = configMap('a', { key: 'old' }, ownedBy('app'));
const KEPT = configMap('a', {}, { annotations: { [POLICY]: 'keep' } });
const EDITED = { previous: OLD, desired: NEW, live: LIVE };

test.each([
  ['3 install app .', { desired: NEW }, 'create', 'continue'],
  ['4 install app .', { desired: NEW }, 'apply', 'continue'],
  ['3 upgrade app .', { desired: NEW }, 'create', 'stop'],
  ['3 upgrade app .', EDITED, 'strategic-patch', 'continue'],
  ['3 upgrade app .', { ...EDITED, desired: OLD }, 'none', 'continue'],
  ['3 upgrade app . --force', EDITED, 'replace', 'continue'],
  ['4 upgrade app .', { ...EDITED, desired: OLD }, 'apply', 'continue'],
  ['4 upgrade app . --server-side=false', EDITED, 'strategic-patch', 'continue'],
  ['3 upgrade app .', { previous: OLD, live: LIVE }, 'delete', 'ignore'],
  ['4 upgrade app .', { previous: OLD, live: LIVE }, 'delete', 'continue'],
  ['4 upgrade app .', { previous: OLD, live: KEPT }, 'none', 'continue'],
  ['4 upgrade app .', { previous: KEPT, live: LIVE }, 'delete', 'continue'],
  ['3 rollback app 1', { desired: NEW, live: LIVE }, 'not-in-release', 'stop'],
  ['4 rollback app 1', { desired: NEW, live: LIVE }, 'apply', 'continue'],
])('row %#: Helm %s', (line, states, ...expected) => {
  const [step] = updateSteps(updateOf(line, states));
  expect([writeOf(step), step.onFailure]).toEqual(expected);
});

test.each([
  ['3 upgrade app .', { previous: widget({ size: 1 }) }, undefined],
  ['3 install app . --take-ownership', {}, { size: 1 }],
])("Helm %s patches a custom resource's drift: %j, %j", (line, states, spec) => {
  const [{ write }] = updateSteps(
    updateOf(line, { desired: widget({ size: 1 }), live: widget({ size: 9 }), ...states }),
  );
  expect([write.mechanism, write.patch.spec]).toEqual(['merge-patch', spec]);
});

test.each([
  ['4 upgrade app .', { desired: NEW, live: LIVE }, []],
  ['4 upgrade app .', { desired: NEW, live: OLD }, ['ownership']],
  ['4 upgrade app .', { desired: NEW, live: configMap('a', {}, ownedBy('other')) }, ['ownership']],
  ['4 upgrade app .', { ...EDITED, live: OLD }, []],
  ['4 upgrade app . --take-ownership', { desired: NEW, live: OLD }, []],
  ['4 upgrade app . --force-replace', EDITED, ['incompatible-flags']],
  ['4 upgrade app . --force-replace --server-side=false', EDITED, []],
  ['4 upgrade app . --force-conflicts --server-side=false', EDITED, ['incompatible-flags']],
  ['4 install app . --force-replace', { desired: NEW }, []],
])('row %#: Helm %s checks the objects and the flags', (line, states, codes) => {
  const update = updateOf(line, states);
  expect(codesOf([...ownershipProblems(update), ...flagProblems(update)])).toEqual(codes);
});

test.each([
  ['install app .', undefined, []],
  ['install app .', 'deployed', ['release-exists']],
  ['install app . --replace', 'deployed', ['release-exists']],
  ['install app . --replace', 'failed', []],
  ['upgrade app .', 'deployed', []],
  ['upgrade app .', undefined, ['release-not-found']],
  ['upgrade app . --install', undefined, []],
  ['upgrade app . --install', 'uninstalled', []],
  ['upgrade app . --install', 'pending-install', ['operation-in-progress']],
])('helm %s, where the last revision is %s', (line, status, codes) => {
  const last = status && { number: 1, status };
  const history = { last, baseline: status === 'deployed' ? last : undefined };
  expect(codesOf(historyProblems(commandOf(line), 'app', history))).toEqual(codes);
});

test.each([
  ['https://me:hunter2@charts.example/app.tgz', ['hunter2']],
  ['https://me:hunter@two@charts.example/app.tgz', ['hunter@two']],
  ['https://me@example.com:hunter2@charts.example/app.tgz', ['hunter2']],
  ['https://me@charts.example:8443/app.tgz', []],
  ['oci://charts.example:5000/app@sha256:0', []],
])('the password in %s', (chart, passwords) => {
  expect(credentialsIn([], chart)).toEqual(passwords);
});
