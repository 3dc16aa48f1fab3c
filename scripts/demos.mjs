import { mkdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { serveDemos } from './lib/demo_server.mjs';
import { buildSite } from './lib/demo_site.mjs';
import { buildPackage } from './lib/package.mjs';
import { Failure, main, root } from './lib/shell.mjs';

const USAGE = `npm run demos -- [FOLDER] [--port N]   serves the pages and the models in FOLDER (by default models/)
npm run demos:build                    writes the pages as static files into build/demos`;

function readArguments() {
  try {
    return parseArgs({
      options: {
        port: { type: 'string', default: '8000' },
        build: { type: 'boolean' },
        help: { type: 'boolean', short: 'h' },
      },
      allowPositionals: true,
    });
  } catch (error) {
    throw new Failure(`${/** @type {Error} */ (error).message}\n\n${USAGE}`);
  }
}

/** @param {string | undefined} named */
function modelsFolder(named) {
  if (named === undefined) {
    mkdirSync(join(root, 'models'), { recursive: true });
    return join(root, 'models');
  }
  // npm runs a script in the project's root, wherever the user typed the path.
  const folder = resolve(process.env.INIT_CWD ?? '.', named);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Failure(`${folder} is not a folder.`);
  }
  return folder;
}

await main(async () => {
  const { values, positionals } = readArguments();
  if (values.help) {
    console.log(USAGE);
    return;
  }
  if (positionals.length > (values.build ? 0 : 1) || !/^\d+$/.test(values.port)) {
    throw new Failure(`The commands are:\n\n${USAGE}`);
  }
  const models = modelsFolder(positionals[0]);
  const site = join(root, 'build/demos');
  await buildPackage();
  if ((await buildSite(site)).length === 0) {
    console.log('There is no vocoder yet. This makes one: npm run export -- hifigan');
  }
  if (values.build) {
    console.log(`The pages are in ${site}`);
    return;
  }
  const { url } = await serveDemos({ site, models, port: Number(values.port) }).catch((error) => {
    throw new Failure(`Cannot serve on port ${values.port} (${error.code}). Name another with --port.`);
  });
  console.log(`The demos are at ${url} with the models in ${models}\nPress Ctrl+C to stop.`);
});
