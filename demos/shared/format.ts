/** Such as "1:02:03", or "0:07.5" with one decimal. */
export function formatClock(seconds: number, decimals = 0): string {
  const scale = 10 ** decimals;
  const total = (decimals > 0 ? Math.round(seconds * scale) : Math.floor(seconds)) / scale;
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  const rest = (total % 60).toFixed(decimals).padStart(decimals > 0 ? 3 + decimals : 2, '0');
  return hours > 0 ? `${hours}:${String(minutes).padStart(2, '0')}:${rest}` : `${minutes}:${rest}`;
}

export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole >= 3600) {
    return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
  }
  return whole >= 60 ? `${Math.floor(whole / 60)} min ${whole % 60} s` : `${seconds.toFixed(1)} s`;
}

export function formatMilliseconds(milliseconds: number): string {
  return milliseconds >= 999.5 ? formatDuration(milliseconds / 1000) : `${formatNumber(milliseconds, 3)} ms`;
}

export function formatNumber(value: number, digits = 4): string {
  if (Number.isInteger(value) && Math.abs(value) < 2 ** 32) {
    return String(value);
  }
  const rounded = Number(value.toPrecision(digits));
  return Math.abs(value) < 1e-3 || Math.abs(value) >= 1e7 ? rounded.toExponential() : String(rounded);
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${formatNumber(bytes / 1000 ** power, 3)} ${['B', 'kB', 'MB', 'GB'][power] ?? ''}`;
}

export function formatShare(fraction: number): string {
  return fraction > 0 && fraction < 0.005 ? '<1%' : `${Math.round(100 * fraction)}%`;
}

export function formatShape(shape: readonly number[]): string {
  return shape.map((size) => (size < 0 ? '?' : size)).join(' × ');
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function withoutExtension(name: string): string {
  return name.replace(/(?<=.)\.\w{1,5}$/, '');
}
