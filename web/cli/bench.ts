import type { ProfileEntry } from '../types.js';
import { countOption, MODEL_HELP, parseCommandLine } from './command.js';
import { gatherInputs, MODEL_OPTIONS, MODEL_OPTIONS_HELP, openModel } from './model-inputs.js';
import { withProgress } from './progress.js';
import { formatCount, formatShape, formatTime, printJson, printTable } from './text.js';

export const help = `Usage: milrun bench MODEL [--threads N] [--profile] [OPTIONS]

Times a model's load and its runs, after a warm-up. Floats that are not given are random, and integers are 1.
${MODEL_HELP}

  --runs N                how many runs to time (default: as many as fit in 3 s, and at least 3)
  --profile               also show where the time goes
${MODEL_OPTIONS_HELP}`;

/** The engine optimises code while it runs, and threads join as they start. */
const WARM_UP_MS = 500;
const DEFAULT_MS = 3000;
const LEAST_RUNS = 3;
const SLOWEST_STEPS = 10;

async function timed(task: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

/** Runs `task` until `progress`, given the count and the time so far, reaches 1. Returns the sorted times. */
function repeat(
  label: string,
  task: () => Promise<unknown>,
  progress: (runs: number, milliseconds: number) => number,
): Promise<Float64Array> {
  return withProgress(label, async (report) => {
    const times: number[] = [];
    const start = performance.now();
    for (let done = 0; done < 1; done = progress(times.length, performance.now() - start)) {
      report(done);
      times.push(await timed(task));
    }
    return Float64Array.from(times).sort();
  });
}

export async function run(args: string[], signal: AbortSignal): Promise<void> {
  const { operand, values } = parseCommandLine(args, 'MODEL', {
    ...MODEL_OPTIONS,
    runs: { type: 'string' },
    profile: { type: 'boolean' },
  });
  const wantedRuns = countOption('runs', values.runs);
  const start = performance.now();
  await using model = await openModel(operand, values, signal);
  const load = performance.now() - start;
  const inputs = await gatherInputs(model, values, true);
  const options = { signal, state: model.states.length > 0 ? await model.createState() : undefined };
  const once = (): Promise<unknown> => model.run(inputs, options);

  const first = await timed(once);
  await repeat('Warming up', once, (_, elapsed) => elapsed / WARM_UP_MS);
  const times = await repeat('Timing', once, (runs, elapsed) =>
    wantedRuns === undefined ? Math.min(runs / LEAST_RUNS, elapsed / DEFAULT_MS) : runs / wantedRuns,
  );
  const at = (index: number): number => times.at(index) ?? NaN;
  const median = (at(times.length >> 1) + at((times.length - 1) >> 1)) / 2;
  const milliseconds = { load, first, min: at(0), median, max: at(-1) };
  const profile = values.profile ? await model.profile(inputs, options) : undefined;

  const { threads, simd } = model;
  if (values.json) {
    printJson({ threads, simd, runs: times.length, milliseconds, profile });
    return;
  }
  printTable(
    `${formatCount(times.length, 'run')} on ${formatCount(threads, 'thread')}, with ${simd} SIMD`,
    Object.entries(milliseconds).map(([name, time]) => [name, formatTime(time)]),
  );
  printProfile(profile ?? []);
}

function printProfile(steps: readonly ProfileEntry[]): void {
  const total = steps.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  const share = (time: number): string[] => [formatTime(time), `${((100 * time) / (total || 1)).toFixed(1)}%`];
  const byOp = new Map<string, number>();
  for (const { op, milliseconds } of steps) {
    byOp.set(op, (byOp.get(op) ?? 0) + milliseconds);
  }
  printTable(
    'Time by op',
    [...byOp].sort(([, a], [, b]) => b - a).map(([op, time]) => [op, ...share(time)]),
  );
  const slowest = steps.toSorted((a, b) => b.milliseconds - a.milliseconds).slice(0, SLOWEST_STEPS);
  printTable(
    'Slowest steps',
    slowest.map(({ name, op, kernel, shape, milliseconds }) => [
      name,
      ...share(milliseconds),
      op,
      kernel,
      formatShape(shape),
    ]),
  );
}
