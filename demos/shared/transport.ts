// The controls and marks that follow a player.
import { button } from './controls.js';
import { type Child, fill, h, icon, styled } from './dom.js';
import { formatClock } from './format.js';
import type { Player } from './player.js';

/** Calls `draw` now, at each change, and on every frame during playback. */
export function follow(player: Player, draw: () => void): void {
  let frame = 0;
  const update = (): void => {
    cancelAnimationFrame(frame);
    draw();
    if (player.playing) {
      frame = requestAnimationFrame(update);
    }
  };
  player.addEventListener('change', update);
  update();
}

export function transport(player: Player, ...more: Child[]): HTMLElement {
  const toggle = button('', () => {
    player[player.playing ? 'pause' : 'play']();
  });
  toggle.className = 'primary round';
  const clock = h('span', 'clock');
  const slider = h('input', { type: 'range', max: '100', step: 'any', ariaLabel: 'Position' });
  slider.oninput = () => {
    player.seek((slider.valueAsNumber / 100) * player.duration);
  };
  follow(player, () => {
    const action = player.playing ? 'Pause' : 'Play';
    if (toggle.ariaLabel !== action) {
      toggle.ariaLabel = action;
      fill(toggle, [icon(player.playing ? 'pause' : 'play')]);
    }
    slider.valueAsNumber = (100 * player.position) / (player.duration || 1);
    slider.ariaValueText = formatClock(player.position);
    clock.textContent = `${formatClock(player.position, 1)} / ${formatClock(player.duration, 1)}`;
  });
  return h('div', 'row transport', toggle, clock, slider, ...more);
}

/** Gives an element that spans the whole track a playhead, and makes a click on it jump there. */
export function seekable(player: Player, element: HTMLElement): HTMLElement {
  const playhead = h('div', 'playhead');
  element.classList.add('seekable');
  element.append(playhead);
  element.addEventListener('click', ({ target, clientX }) => {
    if (!(target instanceof HTMLButtonElement)) {
      const { left, width } = element.getBoundingClientRect();
      player.seek((Math.max(0, clientX - left) / width) * player.duration);
    }
  });
  follow(player, () => styled(playhead, { at: player.position / (player.duration || 1) }));
  return element;
}

const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const LEAST_TICK_PIXELS = 64;

/** Time labels, as dense as the ruler's width allows. */
export function ruler(duration: number): HTMLElement {
  const element = h('div', { className: 'ruler', ariaHidden: 'true' });
  new ResizeObserver(() => {
    const least = (LEAST_TICK_PIXELS * duration) / element.clientWidth;
    const step = TICK_SECONDS.find((seconds) => seconds >= least) ?? 3600 * Math.ceil(least / 3600);
    const ticks = Array.from({ length: Math.floor((duration - 0.7 * least) / step) + 1 }, (_, index) =>
      styled(h('span', '', formatClock(index * step, step < 1 ? 1 : 0)), { at: (index * step) / duration }),
    );
    fill(element, ticks);
  }).observe(element);
  return element;
}
