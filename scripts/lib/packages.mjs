// Installs what the build needs from npm, Debian and conda-forge, when it is missing.
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Failure, findOnPath, root, run } from './shell.mjs';

const cacheFolder = process.env.MILRUN_TOOLS ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'milrun');

/** @param {string} [folder] holds the package.json, from the root */
export function ensureNodeModules(folder = '.') {
  const prefix = join(root, folder);
  const installed = statSync(join(prefix, 'node_modules/.package-lock.json'), { throwIfNoEntry: false });
  if (!installed || installed.mtimeMs < statSync(join(prefix, 'package-lock.json')).mtimeMs) {
    run('npm', ['ci', '--prefix', prefix, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
  }
}

/**
 * Runs a program from node_modules with this process's Node.
 * @param {string} script its path under node_modules
 * @param {string[]} args
 * @param {string[]} nodeOptions
 */
export function runNodeTool(script, args, nodeOptions = []) {
  ensureNodeModules();
  run(process.execPath, [...nodeOptions, join(root, 'node_modules', script), ...args]);
}

/**
 * @param {Record<string, () => unknown>} needs each Debian package, with a test that it or an equivalent is there
 */
export function ensureSystemPackages(needs) {
  const missing = Object.keys(needs).filter((name) => !needs[name]?.());
  if (missing.length === 0) {
    return;
  }
  const isRoot = process.getuid?.() === 0;
  if (!findOnPath('apt-get') || !(isRoot || findOnPath('sudo'))) {
    throw new Failure(`Install these Debian packages, or your system's equivalents: ${missing.join(' ')}`);
  }
  console.log(`Installing with apt-get: ${missing.join(' ')}`);
  for (const args of [['update'], ['install', '--yes', '--no-install-recommends', ...missing]]) {
    run(isRoot ? 'env' : 'sudo', ['DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args]);
  }
}

/**
 * @param {string} name
 * @param {(prefix: string) => void} install starts again from nothing if it was interrupted
 * @returns {string} its folder in the user's cache
 */
function installOnce(name, install) {
  const prefix = join(cacheFolder, name);
  const stamp = join(prefix, '.complete');
  if (!existsSync(stamp)) {
    console.log(`Installing ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    install(prefix);
    writeFileSync(stamp, '');
  }
  return prefix;
}

/**
 * The folder of a conda-forge environment, which is created on first use.
 * @param {string} name changes whenever `packages` does
 * @param {string[]} packages
 * @param {string} [alternative] what the user could provide instead
 * @returns {string}
 */
export function condaEnvironment(name, packages, alternative) {
  return installOnce(name, (prefix) => {
    const conda = ['micromamba', 'mamba', 'conda'].find(findOnPath) ?? process.env.MAMBA_EXE ?? process.env.CONDA_EXE;
    if (!conda) {
      throw new Failure(
        `This needs ${alternative ? `${alternative} on PATH, or else ` : ''}micromamba, mamba or conda to install ` +
          `${name} from conda-forge. ` +
          'Found none. To get micromamba, see https://mamba.readthedocs.io.',
      );
    }
    run(conda, ['create', '--yes', '--quiet', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages]);
  });
}
