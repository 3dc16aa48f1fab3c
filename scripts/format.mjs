import { runNodeTool } from './lib/packages.mjs';
import { main, run } from './lib/shell.mjs';
import { cppFiles, scriptFiles } from './lib/sources.mjs';
import { lintTool, pythonLintTool } from './lib/toolchain.mjs';

await main(() => {
  run(lintTool('clang-format'), ['-i', ...cppFiles()]);
  runNodeTool('prettier/bin/prettier.cjs', ['--write', '--log-level=warn', ...scriptFiles()]);
  run(pythonLintTool('ruff'), ['format', '.']);
});
