// The linter holds src/ to its layers. These are imports that it must refuse, and some that it must not.
import path from 'node:path';
import { ESLint } from 'eslint';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/project.mjs';

const eslint = new ESLint({ cwd: ROOT });

test.each([
  ['planner/new.ts', "import '../tools/helm/helm.js';", 'may not import tools/'],
  ['predict/new.ts', "export type { App } from '../tools/kapp/app.js';", 'may not import tools/'],
  ['compare/new.ts', "await import('../orchestrators/sveltos/model/profile.js');", 'may not import orchestrators/'],
  ['report/new.ts', "import '../helm-diff/upgrade.js';", 'may not import helm-diff/'],
  ['tools/helm/new.ts', "import '../../predict/predict.js';", 'may not import predict/'],
  ['tools/helm/new.ts', "import '../kubectl/apply.js';", 'may not import tools/kubectl'],
  ['orchestrators/flux/new.ts', "import '../sveltos/model/profile.js';", 'may not import orchestrators/sveltos'],
  ['compare/new.ts', "import 'node:fs';", 'is pure'],
  ['unheard-of/new.ts', "import '../objects/json.js';", 'a place among the layers'],
  ['plan/codes.ts', "import './problems.js';", 'An import circle: plan/problems.ts → plan/codes.ts'],
  ['orchestrators/flux/new.ts', "import '../../tools/helm/helm.js';", undefined],
  ['tools/new.ts', "import './kubectl/apply.js';", undefined],
])('in %s, %s', async (file, code, fault) => {
  const [{ messages }] = await eslint.lintText(code, { filePath: path.join(ROOT, 'src', file) });
  expect(messages.map(({ message }) => message)).toEqual(fault ? [expect.stringContaining(fault)] : []);
});
