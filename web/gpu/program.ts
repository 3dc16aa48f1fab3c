import type { Pipeline } from './connection.js';

interface Command {
  pipeline: Pipeline;
  grid: [width: number, height: number];
  /** Places in a submission's table of buffers. */
  bindings: number[];
  uniforms: { offset: number; size: number };
  /** Kept for as long as submissions bind the same buffers. */
  bound?: { buffers: GPUBuffer[]; group: GPUBindGroup };
}

type Encode = (
  device: GPUDevice,
  pass: GPUComputePassEncoder,
  uniforms: GPUBuffer,
  bufferAt: (place: number) => GPUBuffer,
) => void;

const WORD_BYTES = 4;
/** The largest alignment that a device may ask of a uniform binding. */
const UNIFORM_ALIGNMENT = 256;

/** A plan's dispatches, as wasm_bindings/gpu_device.cpp lists them. */
export class Program {
  /** The contents of the one buffer that holds every command's uniforms. */
  readonly uniforms: Int32Array<ArrayBuffer>;
  readonly #commands: Command[] = [];

  constructor(words: Int32Array, pipelineOf: (shader: number) => Pipeline) {
    let at = 0;
    const take = (count: number): number[] => [...words.subarray(at, (at += count))];
    const takeList = (): number[] => take(take(1)[0] ?? 0);
    const uniforms: number[] = [];
    while (at < words.length) {
      const [shader = 0, width = 0, height = 0] = take(3);
      const bindings = takeList();
      const offset = uniforms.length * WORD_BYTES;
      uniforms.push(...takeList());
      while ((uniforms.length * WORD_BYTES) % UNIFORM_ALIGNMENT !== 0) {
        uniforms.push(0);
      }
      const size = uniforms.length * WORD_BYTES - offset;
      this.#commands.push({
        pipeline: pipelineOf(shader),
        grid: [width, height],
        bindings,
        uniforms: { offset, size },
      });
    }
    this.uniforms = Int32Array.from(uniforms);
  }

  /** Waits for the pipelines of commands `first` to `last` - 1, and returns a function that encodes them. */
  async prepare(first: number, last: number): Promise<Encode> {
    const ready = await Promise.all(
      this.#commands
        .slice(first, last)
        .map(async (command) => ({ command, compiled: await command.pipeline.compiled })),
    );
    return (device, pass, uniforms, bufferAt) => {
      for (const { command, compiled } of ready) {
        const buffers = command.bindings.map(bufferAt);
        if (!command.bound?.buffers.every((buffer, index) => buffer === buffers[index])) {
          const resources = [{ buffer: uniforms, ...command.uniforms }, ...buffers.map((buffer) => ({ buffer }))];
          const entries = resources.map((resource, binding) => ({ binding, resource }));
          command.bound = { buffers, group: device.createBindGroup({ layout: command.pipeline.layout, entries }) };
        }
        pass.setPipeline(compiled);
        pass.setBindGroup(0, command.bound.group);
        pass.dispatchWorkgroups(...command.grid);
      }
    };
  }
}
