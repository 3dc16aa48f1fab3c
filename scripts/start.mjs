import { buildPackage } from './lib/package.mjs';
import { ensureModel } from './lib/python.mjs';
import { main, run } from './lib/shell.mjs';

await main(async () => {
  await buildPackage();
  ensureModel('segmenter');
  run(process.execPath, ['demos/who-speaks-when.mjs']);
});
