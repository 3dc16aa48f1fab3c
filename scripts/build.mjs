import { buildPackage } from './lib/package.mjs';
import { main } from './lib/shell.mjs';

await main(buildPackage);
