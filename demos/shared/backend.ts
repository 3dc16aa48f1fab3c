import type { Backend } from 'milrun';
import { Choice } from './controls.js';
import { h } from './dom.js';
import { plural } from './format.js';

export const BACKEND_NAMES: Record<Backend, string> = { cpu: 'CPU', webgpu: 'WebGPU' };

export class BackendSwitch extends Choice<Backend> {
  readonly field: HTMLElement;

  constructor(onChange: () => void) {
    super('Backend', Object.entries(BACKEND_NAMES) as [Backend, string][], 'cpu', onChange);
    const hint = !crossOriginIsolated && 'This site is served without isolation headers, so the CPU uses one thread.';
    this.field = h('div', 'field', h('span', '', 'Backend'), this.element, hint && h('small', '', hint));
  }
}

export function describeBackend({ backend, threads }: { backend: Backend; threads: number }): string {
  return backend === 'cpu' ? `CPU, ${plural(threads, 'thread')}` : BACKEND_NAMES[backend];
}
