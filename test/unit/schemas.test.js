import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/project.mjs';
import { schemaFiles } from '../../scripts/lib/schemas.mjs';

test('schemas/ is as `npm run schemas` would write it', async () => {
  const folder = path.join(ROOT, 'schemas');
  const shipped = fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8')]);
  expect(Object.fromEntries(shipped), 'Run npm run schemas').toEqual(await schemaFiles());
});
