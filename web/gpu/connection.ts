import { messageOf, MilrunError } from '../errors.js';
import { COMPUTE_STAGE } from './flags.js';
import { ShaderKey } from './shader-key.js';
import { shaderSource } from './wgsl/shader.js';

export interface Pipeline {
  layout: GPUBindGroupLayout;
  /** Compiling starts at once, so a plan's pipelines compile side by side. */
  compiled: Promise<GPUComputePipeline>;
}

/** A device gets only WebGPU's minimum of each unless it asks for more. */
const RAISED_LIMITS = ['maxBufferSize', 'maxStorageBufferBindingSize', 'maxStorageBuffersPerShaderStage'] as const;

const connections = new WeakMap<GPU, Promise<Connection>>();

async function requestDevice(gpu: GPU): Promise<GPUDevice> {
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) {
    throw new Error('there is no adapter');
  }
  const requiredLimits = Object.fromEntries(RAISED_LIMITS.map((name) => [name, adapter.limits[name]]));
  return adapter.requestDevice({ label: 'milrun', requiredLimits });
}

/** One device and its pipelines, shared by the models of a thread. It ends with the last of them, or when it is lost. */
export class Connection {
  /** Set once the device is gone. */
  loss: MilrunError | undefined;
  readonly #pipelines = new Map<string, Pipeline>();
  #users = 0;

  private constructor(readonly device: GPUDevice) {
    void device.lost.then(({ message }) => {
      this.markLost(message);
    });
  }

  /** Call `leave` when done. */
  static async join(gpu: GPU): Promise<Connection> {
    for (;;) {
      const opening = connections.get(gpu) ?? requestDevice(gpu).then((device) => new Connection(device));
      const isNew = !connections.has(gpu);
      connections.set(gpu, opening);
      const connection = await opening.catch((cause: unknown) => {
        connections.delete(gpu);
        throw new MilrunError('unsupported', `WebGPU is not available: ${messageOf(cause)}`, { cause });
      });
      if (!connection.loss) {
        connection.#users++;
        return connection;
      }
      if (connections.get(gpu) === opening) {
        connections.delete(gpu);
      }
      if (isNew) {
        throw connection.loss;
      }
    }
  }

  leave(): void {
    if (--this.#users === 0) {
      this.markLost('it was closed');
      this.#pipelines.clear();
      this.device.destroy();
    }
  }

  markLost(reason: string): MilrunError {
    return (this.loss ??= new MilrunError(
      'device-lost',
      `the GPU device was lost, so load the model again: ${reason}`,
    ));
  }

  pipeline(key: string): Pipeline {
    const pipeline = this.#pipelines.get(key) ?? this.#createPipeline(new ShaderKey(key));
    this.#pipelines.set(key, pipeline);
    return pipeline;
  }

  #createPipeline(key: ShaderKey): Pipeline {
    const { device } = this;
    const storage = key.words('read', 'write').map(({ kind }) => (kind === 'write' ? 'storage' : 'read-only-storage'));
    const layout = device.createBindGroupLayout({
      entries: (['uniform', ...storage] as const).map((type, binding) => ({
        binding,
        visibility: COMPUTE_STAGE,
        buffer: { type },
      })),
    });
    const module = device.createShaderModule({ code: shaderSource(key) });
    const compiled = device
      .createComputePipelineAsync({
        label: key.values('kernel').join(),
        layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
        compute: { module, entryPoint: 'main' },
      })
      .catch(async (cause: unknown) => {
        const { messages } = await module.getCompilationInfo();
        throw new Error([messageOf(cause), ...messages.map(({ message }) => message)].join('\n'), { cause });
      });
    // A run reports the failure when it needs the pipeline.
    compiled.catch(() => undefined);
    return { layout, compiled };
  }
}
