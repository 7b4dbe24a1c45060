import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

/** What each folder of src/ may import besides itself. Everything points towards `objects` and `plan`. */
const CORE = ['objects', 'plan'];
const PLANNING = [...CORE, 'host', 'merge', 'compare', 'secrets', 'cluster', 'predict', 'tools', 'planner'];
const MAY_IMPORT = {
  objects: [],
  plan: ['objects'],
  host: ['objects'],
  report: CORE,
  merge: CORE,
  compare: [...CORE, 'merge'],
  secrets: [...CORE, 'compare'],
  cluster: [...CORE, 'host', 'merge'],
  predict: [...CORE, 'merge', 'cluster'],
  tools: [...CORE, 'host', 'merge', 'secrets', 'cluster', 'predict'],
  planner: PLANNING,
  fleet: PLANNING,
  controller: [...PLANNING, 'fleet'],
  cli: [...PLANNING, 'fleet', 'controller', 'report'],
};
const PURE = ['objects', 'plan', 'report', 'merge', 'compare', 'secrets', 'predict'];

const importRules = Object.entries(MAY_IMPORT).map(([folder, allowed]) => {
  const forbidden = Object.keys(MAY_IMPORT).filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    forbidden.length > 0 && {
      regex: `^(\\.\\./)+(${forbidden.join('|')})/`,
      message: `${folder}/ may import only: ${allowed.join(', ') || 'itself'}.`,
    },
    PURE.includes(folder) && {
      regex: '^node:(fs|child_process|net|tls|http|https|http2|os|process|worker_threads)(/|$)',
      message: `${folder}/ is pure: I/O comes in as an argument.`,
    },
  ];
  return {
    files: [`src/${folder}/**/*.ts`],
    rules: { 'no-restricted-imports': ['error', { patterns: patterns.filter(Boolean) }] },
  };
});

export default ts.config(
  { ignores: ['dist', 'node_modules'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'max-depth': ['error', 4],
      'max-params': ['error', 4],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['src/**/*.ts'],
    rules: {
      'no-console': 'error',
      'no-param-reassign': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  { files: ['src/report/html/page.js', 'test/**/page.test.js'], languageOptions: { globals: globals.browser } },
  ...importRules,
);
