import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';
import imports from './scripts/lib/import-rules.mjs';

/** The folders of src/. docs/architecture.md says what each is for. */
const LAYERS = {
  /** Imports point down this list. So the engine, which is planner/ and all below it, knows no tool. */
  order: [
    ...['bin', 'index.ts', 'cli', 'controller', 'comparisons', 'orchestrators', 'gitops', 'helm-diff', 'tools'],
    ...[
      'planner',
      'rollout',
      'predict',
      'intent',
      'fleet',
      'sources',
      'compare',
      'secrets',
      'rules',
      'report',
      'cluster',
    ],
    ...['merge', 'host', 'flags', 'plan', 'objects', 'version.ts'],
  ],
  /** These import less than all that is below them. */
  only: {
    rollout: ['predict', 'intent', 'cluster', 'merge', 'plan', 'objects'],
    predict: ['intent', 'cluster', 'merge', 'plan', 'objects'],
    compare: ['merge', 'plan', 'objects'],
    secrets: ['plan', 'objects'],
    report: ['plan', 'objects'],
    merge: ['plan', 'objects'],
  },
  /** A tool decides what to send. What comes of that is found out without it. */
  never: { tools: ['planner', 'rollout', 'predict', 'compare', 'rules', 'report'] },
  /** These import none of Node's modules for I/O. */
  pure: ['rollout', 'predict', 'compare', 'secrets', 'report', 'merge', 'flags', 'plan', 'objects'],
  /** In these, no subfolder imports another. */
  separate: ['tools', 'orchestrators'],
};

export default ts.config(
  { ignores: ['dist', 'node_modules', 'coverage'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      complexity: ['error', 20],
      curly: ['error', 'multi-line'],
      'no-nested-ternary': 'error',
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'max-depth': ['error', 4],
      'max-params': ['error', 4],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['src/**/*.ts'],
    plugins: { imports },
    rules: {
      'imports/layers': ['error', LAYERS],
      'imports/no-circles': 'error',
      'no-console': 'error',
      'no-param-reassign': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  {
    files: ['src/**/*.ts'],
    ignores: ['src/plan/problems.ts', 'src/plan/saved-shape.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        { selector: "ObjectExpression > Property[key.name='severity']", message: 'Build it with problemOf.' },
        { selector: 'ConditionalExpression ConditionalExpression', message: 'Name the inner choice, or use if.' },
        {
          selector:
            'VariableDeclarator[id.type="ArrayPattern"][init.type="ArrayExpression"], AssignmentExpression[left.type="ArrayPattern"][right.type="ArrayExpression"]',
          message: 'Give each its own statement.',
        },
      ],
    },
  },
  {
    files: ['test/**'],
    rules: {
      // The columns of a table are its test's parameters.
      'max-params': ['error', 5],
      'no-restricted-syntax': [
        'error',
        {
          selector: [
            'MemberExpression[object.name=/^(test|it|describe)$/][property.name=/^(skip|skipIf|runIf|only|todo)$/]',
            "CallExpression[callee.name='skip'][arguments.length<2]",
          ].join(),
          message: "A skip needs a reason, for the run's last line: call the test's skip(condition, reason).",
        },
      ],
    },
  },
  {
    files: ['test/unit/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex:
                '/(support/(cluster|controller|fidelity|programs|sveltos)\\.js|lib/(control-plane|toolchain)\\.mjs)$',
              message: 'A unit test needs no cluster and no Kubernetes program. Put this one in test/e2e.',
            },
          ],
        },
      ],
    },
  },
  { files: ['test/**/page.test.js'], languageOptions: { globals: globals.browser } },
);
