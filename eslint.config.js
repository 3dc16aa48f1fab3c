import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['build/', 'dist/', 'models/', '.venv/']),
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { curly: 'error', eqeqeq: 'error', 'prefer-const': 'error' },
  },
  {
    files: ['**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    files: ['web/**/*.ts'],
    ignores: ['web/node/**', 'web/cli/**', 'web/**/node.ts'],
    rules: { 'no-restricted-imports': ['error', { patterns: ['node:*', '**/node/*'] }] },
  },
  { files: ['tests/**'], languageOptions: { globals: globals.jest } },
  {
    files: ['tests/install/app/**', 'tests/browser/**', 'tests/demos/**'],
    languageOptions: { globals: globals.browser },
  },
);
