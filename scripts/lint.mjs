// npm run lint -- [STAGE...] [files, for clang-tidy]
import { clangTidy } from './lib/clang_tidy.mjs';
import { buildPackage } from './lib/package.mjs';
import { runNodeTool } from './lib/packages.mjs';
import { main, run, runStages } from './lib/shell.mjs';
import { cppFiles, scriptFiles, sourceFiles } from './lib/sources.mjs';
import { lintTool, pythonLintTool } from './lib/toolchain.mjs';

/** @type {Record<string, (args: string[]) => void | Promise<void>>} */
const stages = {
  format() {
    run(lintTool('clang-format'), ['--dry-run', '--Werror', ...cppFiles()]);
    runNodeTool('prettier/bin/prettier.cjs', ['--check', ...scriptFiles()]);
    run(pythonLintTool('ruff'), ['format', '--check', '.']);
  },
  async types() {
    // The demos and examples import the package by its name.
    await buildPackage();
    for (const project of ['web', 'scripts', 'demos']) {
      runNodeTool('typescript/bin/tsc', ['--project', project, '--noEmit']);
    }
  },
  async eslint() {
    await buildPackage();
    runNodeTool('eslint/bin/eslint.js', ['--max-warnings=0', '.']);
  },
  python() {
    run(pythonLintTool('ruff'), ['check', '.']);
    run(
      pythonLintTool('mypy'),
      sourceFiles('.py').filter((path) => !path.startsWith('tests/')),
    );
  },
  tidy: (files) => clangTidy(files.length > 0 ? files : sourceFiles('.cpp')),
};

await main(() => runStages(stages));
