// `npm run schemas`: writes schemas/ from the shapes that kplan checks its files against.
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from './lib/project.mjs';
import { schemaFiles } from './lib/schemas.mjs';

for (const [name, text] of Object.entries(await schemaFiles())) {
  fs.writeFileSync(path.join(ROOT, 'schemas', name), text);
  console.log(`Wrote schemas/${name}`);
}
