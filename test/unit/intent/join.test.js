import { expect, test } from 'vitest';
import { failedIntent, joinIntents } from '../../../src/intent/join.js';
import { KplanError } from '../../../src/objects/errors.js';
import { problemOf } from '../../../src/plan/problems.js';
import { testHost } from '../../support/host.js';
import { configMap } from '../../support/objects.js';
import { stepOf } from '../../support/steps.js';

const part = (name, fields) => ({ steps: [stepOf(configMap(name))], ...fields });
const ERROR = problemOf('ownership', 'not ours');
const WARNING = problemOf('server-warning', 'old');

test('nothing of a part is lost, least of all what it says is secret', () => {
  const whole = (name) =>
    part(name, {
      releases: [name],
      problems: [WARNING],
      unchecked: [name],
      ifFailing: [name],
      recoveries: [name],
      secrets: [name],
      secretPlaces: { inObject: () => [['data', name]], inValues: () => [[name]] },
      hookManifests: { recorded: [`old ${name}`], rendered: [`new ${name}`] },
    });
  const { steps, secretPlaces, ...rest } = joinIntents([whole('a'), whole('b'), { steps: [], incomplete: true }]);
  expect(steps.map(({ ref }) => ref.name)).toEqual(['a', 'b']);
  expect(secretPlaces.inObject({})).toEqual([
    ['data', 'a'],
    ['data', 'b'],
  ]);
  expect(secretPlaces.inValues({})).toEqual([['a'], ['b']]);
  expect(rest).toEqual({
    releases: ['a', 'b'],
    problems: [WARNING],
    unchecked: ['a', 'b'],
    ifFailing: ['a', 'b'],
    recoveries: ['a', 'b'],
    secrets: ['a', 'b'],
    hookManifests: { recorded: ['old a', 'old b'], rendered: ['new a', 'new b'] },
    incomplete: true,
  });
});

test.each([
  ['an error that stops the rest', ERROR, { stopsTheRest: () => true }, ['c']],
  ['an error that does not', ERROR, {}, []],
  ['a warning', WARNING, { stopsTheRest: () => true }, []],
])('after %s', (_, problem, joining, names) => {
  const { steps } = joinIntents([part('a'), part('b', { problems: [problem] }), part('c')], joining);
  expect(steps.filter(({ blocked }) => blocked).map(({ ref }) => ref.name)).toEqual(names);
});

test("a part's own fault costs only that part, and the cluster's costs all", () => {
  expect(failedIntent(new KplanError('helm-failed', 'no'), testHost())).toMatchObject({
    incomplete: true,
    problems: [{ severity: 'error', code: 'helm-failed' }],
  });
  expect(() => failedIntent(new KplanError('cluster-unreachable', 'gone'), testHost())).toThrow('gone');
});
