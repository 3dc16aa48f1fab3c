// Finds each compiler and tool on PATH if it is new enough there, and otherwise installs the pinned one.
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { condaEnvironment, ensureSystemPackages } from './packages.mjs';
import { lightPython } from './python.mjs';
import { findOnPath, outputOf } from './shell.mjs';

const SYSTEM_PREFIXES = ['/usr', '/usr/local', '/opt/homebrew'];

/**
 * @param {string} program
 * @param {string} least such as "4.0.9"
 * @returns {string | undefined} its path, if PATH has it in that version or a later one
 */
function findRecent(program, least) {
  const path = findOnPath(program);
  const version = path && outputOf(path, ['--version'])?.match(/\d+(\.\d+)*/)?.[0];
  return version && version.localeCompare(least, 'en', { numeric: true }) >= 0 ? path : undefined;
}

/** @param {string[]} paths */
function isInstalled(...paths) {
  return SYSTEM_PREFIXES.some((prefix) => paths.some((path) => existsSync(join(prefix, path))));
}

/** @param {string} alternative */
function pinnedCompilers(alternative) {
  const packages = ['emscripten=4.0.9', 'clangxx=21.1.8', 'compiler-rt=21.1.8', 'nodejs=26'];
  return condaEnvironment('emscripten-4.0.9', packages, alternative);
}

export function ensureBuildPackages() {
  ensureSystemPackages({
    cmake: () => findOnPath('cmake'),
    'ninja-build': () => findOnPath('ninja'),
    'libprotozero-dev': () => isInstalled('include/protozero'),
    'libfp16-dev': () => isInstalled('include/fp16'),
    'libkissfft-dev': () => isInstalled('include/kissfft'),
    googletest: () => isInstalled('src/googletest', 'include/googletest'),
  });
}

/** @returns {{ toolchainFile: string, sysroot: string, env: NodeJS.ProcessEnv }} */
export function emscripten() {
  const alternative = 'Emscripten 4.0.9 or later';
  /** @type {NodeJS.ProcessEnv} */
  const env = {};
  let emcc = findRecent('emcc', '4.0.9');
  if (!emcc) {
    const bin = join(pinnedCompilers(alternative), 'bin');
    emcc = join(bin, 'emcc');
    env.PATH = `${bin}${delimiter}${process.env.PATH ?? ''}`;
  }
  // conda-forge pairs this Emscripten with Binaryen 117, which cannot optimise its output.
  if (existsSync(join(dirname(emcc), '../conda-meta')) && !process.env.EM_BINARYEN_ROOT) {
    env.EM_BINARYEN_ROOT = condaEnvironment('binaryen-121', ['binaryen=121'], `${alternative} from emsdk`);
  }
  const emConfig = join(dirname(emcc), 'em-config');
  const setting = (/** @type {string} */ name) => outputOf(emConfig, [name], env)?.trim() ?? '';
  return {
    toolchainFile: join(setting('EMSCRIPTEN_ROOT'), 'cmake/Modules/Platform/Emscripten.cmake'),
    sysroot: join(setting('CACHE'), 'sysroot'),
    env,
  };
}

export function nativeCompiler() {
  const hasLinker = process.platform === 'darwin' || findOnPath('ld.lld');
  const found = hasLinker ? findRecent('clang++', '18') : undefined;
  return found ?? join(pinnedCompilers('clang++ 18 or later and lld'), 'bin/clang++');
}

/** A Node that has relaxed SIMD, which Node 20 lacks. */
export function currentNode() {
  return findRecent('node', '22') ?? join(pinnedCompilers('Node 22 or later'), 'bin/node');
}

/**
 * Pinned to one release, because each formats and warns differently.
 * @param {'clang-format' | 'clang-tidy'} program
 */
export function lintTool(program) {
  const found = findRecent(program, '22');
  if (found && !findRecent(program, '23')) {
    return found;
  }
  const packages = ['clang-tools=22.1.0', 'clang-format=22.1.0', 'clangxx=22.1.0'];
  return join(condaEnvironment('clang-tools-22.1.0', packages, `${program} 22`), 'bin', program);
}

/** @param {'ruff' | 'mypy'} program */
export function pythonLintTool(program) {
  return join(dirname(lightPython()), program);
}

/**
 * @param {string} variable names one that is not on PATH
 * @param {[string, ...string[]]} programs the first is also Debian's package
 */
function ensureBrowser(variable, programs) {
  const find = () => process.env[variable] ?? programs.map(findOnPath).find(Boolean);
  ensureSystemPackages({ [programs[0]]: find });
  return find();
}

export const ensureChromium = () => ensureBrowser('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']);
export const ensureFirefox = () => ensureBrowser('FIREFOX', ['firefox-esr', 'firefox']);
