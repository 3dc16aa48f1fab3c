// npm run export -- NAME...
import { ensureModel, lightPython } from './lib/python.mjs';
import { main, run } from './lib/shell.mjs';

await main(() => {
  // Checks the names, and lists the known ones, before anything heavy is installed.
  run(lightPython(), ['-m', 'scripts.export', '--check', ...process.argv.slice(2)]);
  for (const name of process.argv.slice(2)) {
    ensureModel(name, { afresh: true });
  }
});
