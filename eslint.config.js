import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const OUTER = ['api', 'cli', 'activities', 'worker', 'infra'];

/** Imports point inward: `folder` may not import from the `forbidden` folders or packages. */
function layer(folder, forbidden, packages = []) {
  const patterns = [
    { regex: `^(\\.\\./)+(core/)?(${forbidden.join('|')})/`, message: `${folder} may not depend on this layer.` },
    ...packages.map((regex) => ({ regex, message: `${folder} may not use this package.` })),
  ];
  return { files: [`${folder}/**/*.ts`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

/** Code that is bundled for somewhere else takes only types from the imports that match `regex`. */
function onlyRulesAndTypes(folder, regex) {
  const patterns = [{ regex, allowTypeImports: true, message: `${folder} may import only core/rules and types.` }];
  return {
    files: [`${folder}/**/*.{ts,tsx}`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

const IO = ['^mongoose$', '^express$', '^@temporalio/', '^node:(fs|net|http|child_process)'];

export default tseslint.config(
  { ignores: ['**/dist', '.fixpoint', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.ts', '**/*.tsx'],
    ignores: ['test/**'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
      // Mongoose declares its option types as classes, which plain objects are meant to satisfy.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      // A tenth of the linting time, and the source declares no enum.
      '@typescript-eslint/no-unsafe-enum-assignment': 'off',
      eqeqeq: ['error', 'always', { null: 'ignore' }],
    },
  },
  {
    files: ['test/**/*.ts'],
    extends: [tseslint.configs.recommended],
    languageOptions: { globals: globals.jest },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
  layer('core/rules', [...OUTER, 'workflows', 'services', 'store', 'formats', 'fixers', 'posture'], IO),
  layer('core/formats', [...OUTER, 'workflows', 'services', 'store'], IO),
  layer('core/fixers', [...OUTER, 'workflows', 'services', 'store', 'formats'], IO),
  layer('core/posture', [...OUTER, 'workflows', 'services', 'store', 'formats'], IO),
  layer('core/store', [...OUTER, 'workflows', 'services', 'formats'], ['^express$', '^@temporalio/']),
  layer('core/services', [...OUTER, 'workflows'], ['^express$', '^@temporalio/']),
  layer('api', ['cli', 'activities', 'worker', 'store'], ['^mongoose$']),
  layer('activities', ['api', 'cli', 'worker', 'store'], ['^mongoose$']),
  layer('cli', ['store'], ['^mongoose$']),
  onlyRulesAndTypes('workflows', '^(?!\\./|\\.\\./core/rules/|@temporalio/workflow$)'),
  onlyRulesAndTypes('dashboard', `/(core/(?!rules/)|(${OUTER.join('|')}|workflows)/)`),
  {
    files: ['dashboard/**/*.{ts,tsx}'],
    plugins: { 'react-hooks': reactHooks },
    rules: { 'react-hooks/rules-of-hooks': 'error', 'react-hooks/exhaustive-deps': 'error' },
  },
);
