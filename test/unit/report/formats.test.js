import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { afterEach, describe, expect, it, onTestFinished } from 'vitest';
import { splitDocuments } from '../../../src/objects/documents.js';
import { parseJson } from '../../../src/objects/json-text.js';
import { FORMATS } from '../../../src/report/options.js';
import { render } from '../../../src/report/render.js';
import { yamlLines } from '../../../src/report/rows/yaml-lines.js';
import { visible } from '../../../src/report/visible.js';
import {
  AWKWARD,
  awkwardPlan,
  change,
  failingPlan,
  fleetPlan,
  largePlan,
  object,
  planOf,
  release,
  target,
  unchanged,
  upgradePlan,
} from './plans.js';

const documentsIn = (text) => splitDocuments(text, 'output').map(({ value }) => value);
const word = fc.constantFrom(
  'a',
  'b',
  'name',
  'yes',
  '1',
  '',
  ' x',
  'a: b',
  '# c',
  '-',
  'x\ny',
  'x\ny\n',
  ' x\n\n',
  '\tx\ny',
);
const { value: anyValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    word,
    fc.integer(),
    fc.constant(null),
    fc.array(tie('value')),
    fc.dictionary(word, tie('value'), { noNullPrototype: true }),
  ),
}));

const LARGE_PLANS = [largePlan(1, 10_000), largePlan(1000, 10)];

// These tests never wait, and Vitest fails a worker that does not read its messages for a minute.
afterEach(() => setImmediate());

describe.each(FORMATS)('every format: %s', (format) => {
  it('shows why a plan fails or is incomplete', () => {
    expect(render(failingPlan(), { format })).toContain('Pass --force-conflicts');
    const fleet = render(fleetPlan(), { format });
    expect(fleet).toContain('The cluster did not answer.');
    expect(fleet).toMatch(/incomplete|"complete": false/i);
  });

  it('prints control and direction characters as escapes', () => {
    // eslint-disable-next-line no-control-regex
    expect(render(awkwardPlan(), { format })).not.toMatch(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\u2066]/);
  });

  it('copes with 10,000 objects, and with 1,000 clusters that all differ', () => {
    for (const plan of LARGE_PLANS) {
      expect(render(plan, { format }).length).toBeLessThan(10_000 * 1200);
    }
  });
});

it('names the formats when given another', () => {
  expect(() => render(planOf(), { format: 'xml' })).toThrow('there is no format "xml"');
});

it.each(['text', 'diff', 'raw-diff'])('colour adds nothing but colour to %s', (format) => {
  const colored = render(upgradePlan(), { format, color: true });
  expect(colored).toContain('\x1b[32m');
  // eslint-disable-next-line no-control-regex
  expect(colored.replace(/\x1b\[\d+m/g, '')).toBe(render(upgradePlan(), { format }));
});

describe('json', () => {
  it.each([upgradePlan, fleetPlan, awkwardPlan])('reads back as the plan', (make) => {
    expect(parseJson(render(make(), { format: 'json' }))).toEqual(make());
  });
});

describe('yaml', () => {
  it('reads back as the objects, whatever their text', () => {
    const plan = awkwardPlan();
    const submitted = plan.targets.flatMap(({ changes }) =>
      ['create', 'update'].flatMap((action) =>
        changes.filter((one) => one.action === action).map((one) => one.submitted),
      ),
    );
    expect(documentsIn(render(plan, { format: 'yaml' }))).toEqual(submitted);
  });

  it('prints the state asked for', () => {
    const state = (name) => object('ConfigMap', 'a', { data: { state: name } });
    const plan = planOf(
      target({
        changes: [change(null, state('predicted'), { desired: state('desired'), submitted: state('submitted') })],
      }),
    );
    for (const yamlState of ['desired', 'submitted', 'predicted', undefined]) {
      expect(documentsIn(render(plan, { format: 'yaml', yamlState }))).toEqual([state(yamlState ?? 'submitted')]);
    }
  });

  it('gives deleted and unchanged objects a header only', () => {
    const changes = [unchanged('Service', 'a'), change(object('Service', 'b'), null)];
    expect(render(planOf(target({ changes })), { format: 'yaml' })).toBe(
      '# delete: service/b (v1) namespace: shop\n# noop: service/a (v1) namespace: shop\n',
    );
  });
});

it('values are a file for helm -f', () => {
  const values = { big: 9007199254740993n, on: 'yes', text: 'a\n\n' };
  expect(documentsIn(render(planOf(target({ releases: [release(null, { values })] })), { format: 'values' }))).toEqual([
    values,
  ]);
});

describe('diff', () => {
  it('is empty when there is nothing to say', () => {
    expect(render(planOf(target({ changes: [unchanged('Service', 'a')] })), { format: 'diff' })).toBe('');
  });

  it.each([0, 1, 3, -1])('applied by git with context %i, turns each old object into the new', (context) => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'kplan-diff-'));
    onTestFinished(() => fs.rmSync(folder, { recursive: true }));
    const changes = fc
      .sample(fc.tuple(anyValue, anyValue, anyValue), { seed: 7, numRuns: 150 })
      .map(([was, is, same], index) =>
        change(...[was, is].map((value) => object('Secret', `s${index}`, { a: value, m: same, z: value }))),
      );
    const fileOf = ({ name }) => path.join(folder, 'shop/Secret', `${name}.yaml`);
    fs.mkdirSync(path.join(folder, 'shop/Secret'), { recursive: true });
    for (const one of changes) {
      fs.writeFileSync(fileOf(one), `${yamlLines('', one.before, { sortKeys: true }).join('\n')}\n`);
    }

    const input = render(planOf(target({ changes, problems: failingPlan().targets[0].problems })), {
      format: 'diff',
      context,
    });
    execFileSync('git', ['apply', '--unidiff-zero', '--whitespace=nowarn'], { cwd: folder, input });
    for (const one of changes) expect(documentsIn(fs.readFileSync(fileOf(one), 'utf8'))).toEqual([one.after]);
  });
});

describe('markdown', () => {
  it('lets no text become markup', () => {
    const outsideCode = (plan) =>
      new MarkdownIt({ html: true }).render(render(plan, { format: 'markdown' })).replace(/<code[^]*?<\/code>/g, '');
    const tagsOf = (plan) => outsideCode(plan).match(/<\/?\w+/g);
    // As long as the awkward text, since the digest shows as much as it has room for.
    const plain = visible(AWKWARD).replace(/\S/g, 'x');
    expect(tagsOf(awkwardPlan())).toEqual(tagsOf(awkwardPlan(plain)));
    expect(outsideCode(awkwardPlan())).not.toMatch(/team|img|`/);
  });

  it('fits a GitHub comment, and says that it was shortened', () => {
    const text = render(largePlan(1, 2000), { format: 'markdown' });
    expect(text.length).toBeGreaterThan(60_000);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(65_536);
    expect(text).toMatch(/^### .* 2000 to update.\n\n> Shortened to fit 65536 characters/);
  });

  it('keeps within any size, with its blocks closed', () => {
    for (let maxSize = 1; maxSize < 5000; maxSize += 37) {
      const text = render(upgradePlan(), { format: 'markdown', maxSize });
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(maxSize);
      expect(text.split('<details').length).toBe(text.split('</details>').length);
      expect(text.split('```').length % 2).toBe(1);
    }
  });

  it('keeps errors, effects and grave changes when it drops the rest', () => {
    const [failing] = failingPlan().targets;
    const plan = planOf({ ...failing, changes: [...largePlan(1, 500).targets[0].changes, ...failing.changes] });
    const text = render(plan, { format: 'markdown', maxSize: 2000 });
    for (const kept of ['Pass --force-conflicts', 'scales down (rejected)', '<b>delete</b> <code>ConfigMap shop/old']) {
      expect(text).toContain(kept);
    }
    expect(text).not.toContain('config-499');
  });
});
