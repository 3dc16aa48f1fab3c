// npm run fuzz -- [TARGET...] [arguments for libFuzzer, or more folders of seeds]
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildFuzzer, buildNativeTests } from './lib/cmake.mjs';
import { main, root, run, runStages } from './lib/shell.mjs';

const TARGETS = ['read_text', 'read_protobuf', 'read_weights', 'load_and_run'];
const folder = join(root, 'build', 'fuzz');

function writeSeeds() {
  const seeds = join(folder, 'seeds');
  for (const target of TARGETS) {
    mkdirSync(join(seeds, target), { recursive: true });
  }
  run(buildNativeTests('native'), ['--gtest_brief=1', '--gtest_filter=*ValidSeeds'], { MILRUN_SEED_FOLDER: seeds });
  return seeds;
}

/**
 * @param {string} target
 * @param {string[]} args
 */
function fuzz(target, args) {
  const corpus = join(folder, 'corpus', target);
  mkdirSync(corpus, { recursive: true });
  const flags = [
    '-max_total_time=1200',
    '-max_len=8192',
    '-timeout=60',
    '-print_final_stats=1',
    `-dict=${join(root, 'tests/fuzz/mil.dict')}`,
    `-artifact_prefix=${join(folder, target)}-`,
  ];
  run(buildFuzzer(target), [...flags, corpus, join(writeSeeds(), target), ...args], {
    ASAN_OPTIONS: 'quarantine_size_mb=32:malloc_context_size=2',
    UBSAN_OPTIONS: 'print_stacktrace=1',
  });
}

await main(() => runStages(Object.fromEntries(TARGETS.map((target) => [target, (args) => fuzz(target, args)]))));
