// What the steps of one command mean for each other, which no dry run can see.
import { describe, expect, test } from 'vitest';
import { admissionChanges } from '../../../src/predict/admission-changes.js';
import { ownRequest } from '../../../src/predict/requests.js';
import { movesServerSide } from '../../../src/predict/server-side-move.js';
import { surveySteps } from '../../../src/predict/surroundings.js';
import { configMap, deployment } from '../../support/objects.js';
import { definitionOf, heldBy, objectOf, stepOf, widget } from '../../support/steps.js';

describe('a change to admission', () => {
  const ADMISSION = 'admissionregistration.k8s.io/v1';
  const rule = (group, resource) => ({ apiGroups: [group], resources: [resource] });
  const webhook = (...rules) =>
    objectOf(ADMISSION, 'ValidatingWebhookConfiguration', 'guard', { webhooks: [{ rules }] });
  const policy = (...resourceRules) =>
    objectOf(ADMISSION, 'ValidatingAdmissionPolicy', 'guard', { spec: { matchConstraints: { resourceRules } } });
  const written = (object, action = 'create', live = null) => ({
    step: stepOf(object, { live }),
    predicted: object,
    action,
  });
  const ANYTHING = webhook(rule('*', '*'));
  const MAP = written(configMap('a'));
  const WEB = written(deployment('web'));

  test.each([
    ['covers a later object', [written(webhook(rule('apps', 'deployments'))), MAP, WEB], 'Deployment web'],
    ['covers several', [written(ANYTHING), MAP, WEB], 'ConfigMap a and 1 more object'],
    ['is a policy', [written(policy(rule('', 'configmaps'))), MAP], 'ConfigMap a'],
    [
      'is a LimitRange',
      [written(objectOf('v1', 'LimitRange', 'a', { spec: {} })), WEB, written(objectOf('v1', 'Pod', 'a'))],
      'Pod a',
    ],
    ['covers another group', [written(webhook(rule('apps', 'configmaps'))), MAP], undefined],
    ['comes last', [MAP, written(ANYTHING)], undefined],
    ['covers only what is unchanged', [written(ANYTHING), written(configMap('a'), 'unchanged')], undefined],
    ['touches no rule', [written(ANYTHING, 'update', ANYTHING), MAP], undefined],
  ])('that %s', (_, predictions, covered) => {
    const warning = { code: 'admission-changes', message: expect.stringContaining(`refuse ${covered}, written`) };
    expect(admissionChanges(predictions)).toMatchObject(covered ? [warning] : []);
  });
});

describe('the last step', () => {
  const surroundingsOfLast = (steps) => surveySteps(steps)(steps.length - 1);
  const SHOP = objectOf('v1', 'Namespace', 'shop');
  const USER = stepOf(configMap('a'));

  test.each([
    ['an earlier step creates it', [stepOf(SHOP), USER], true],
    ['it exists', [stepOf(SHOP, { live: SHOP }), USER], false],
    ['the tool refuses it', [stepOf(SHOP, { write: { mechanism: 'refuse' } }), USER], false],
    ['that very step creates it', [USER, stepOf(SHOP)], false],
  ])('and a namespace, where %s', (_, steps, isCreated) => {
    const surroundings = surroundingsOfLast(steps);
    expect(surroundings.creates(stepOf(SHOP).ref)).toBe(isCreated);
    expect(surroundings.createdAndNamedIn('namespaces "shop" not found')).toHaveLength(isCreated ? 1 : 0);
    expect(surroundings.createdAndNamedIn('namespaces "shop-2" not found')).toEqual([]);
  });

  const SIZED = definitionOf('Widget', { size: { type: 'integer' } });

  test.each([
    ['is new', stepOf(SIZED), { before: undefined, after: expect.any(Object) }],
    [
      'changes',
      stepOf(SIZED, { live: definitionOf('Widget') }),
      { before: expect.any(Object), after: expect.any(Object) },
    ],
    ['stays', stepOf(SIZED, { live: SIZED }), undefined],
    ['is of another kind', stepOf(definitionOf('Gadget')), undefined],
  ])('and a definition that %s', (_, definition, redefinition) => {
    expect(surroundingsOfLast([definition, stepOf(widget({}))]).redefinition).toEqual(redefinition);
  });
});

describe('the request for a step', () => {
  const versioned = (resourceVersion) => configMap('a', {}, { resourceVersion });
  const BARE = configMap('a');
  const patch = { data: null };

  test.each([
    ['a creation drops the version', versioned('1'), { mechanism: 'create' }, { verb: 'create', body: BARE }],
    [
      "a replacement takes the live object's",
      BARE,
      { mechanism: 'replace' },
      { verb: 'replace', body: versioned('7') },
    ],
    ['unless it has its own', versioned('1'), { mechanism: 'replace' }, { verb: 'replace', body: versioned('1') }],
    [
      'an apply says whether it forces',
      BARE,
      { mechanism: 'apply', force: true },
      { verb: 'apply', body: BARE, force: true, fieldValidation: 'Ignore' },
    ],
    ['a patch sends only the patch', BARE, { mechanism: 'merge-patch', patch }, { verb: 'merge-patch', body: patch }],
  ])('%s', (_, object, write, request) => {
    const step = stepOf(object, { live: versioned('7'), write });
    expect(ownRequest(step)).toEqual({ type: step.type, name: 'a', fieldManager: 'tool', ...request });
  });

  test.each([
    [true, 'old', 'Update', ['old']],
    [false, 'old', 'Apply', ['old']],
    [false, 'other', 'Update', ['old']],
    [false, 'old', 'Update', undefined],
  ])(
    'is a move to server-side apply: %s, with fields of %s by %s, adopting %j',
    (isMove, manager, operation, adopts) => {
      const live = heldBy(configMap('a', { key: '1' }), manager, { 'f:data': { 'f:key': {} } }, operation);
      expect(movesServerSide(stepOf(BARE, { live, write: { mechanism: 'apply', adopts } }))).toBe(isMove);
    },
  );
});
