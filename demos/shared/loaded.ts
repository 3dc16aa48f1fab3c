import { MilrunError } from 'milrun';

/** Keeps a model loaded from one job to the next, for as long as its settings stay the same. */
export class Loaded<Resource extends { dispose(): Promise<void> }> {
  #held: { settings: readonly unknown[]; resource: Resource } | undefined;

  async use<Result>(
    settings: readonly unknown[],
    load: () => Promise<Resource>,
    job: (resource: Resource) => Promise<Result>,
  ): Promise<Result> {
    if (this.#held?.settings.some((setting, index) => setting !== settings[index])) {
      await this.release();
    }
    this.#held ??= { settings, resource: await load() };
    try {
      return await job(this.#held.resource);
    } catch (error) {
      if (error instanceof MilrunError && (error.code === 'device-lost' || error.code === 'internal')) {
        await this.release();
      }
      throw error;
    }
  }

  async release(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    await held?.resource.dispose();
  }
}
