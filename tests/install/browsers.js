// Puppeteer, since Playwright drives only a Firefox of its own making.
import { createRequire } from 'node:module';

const puppeteer = createRequire(import.meta.url)('puppeteer-core');

export const BROWSERS = ['Chromium', 'Firefox'];

export function launch(name, gpuFlags = ['--disable-gpu']) {
  if (name === 'Firefox') {
    return puppeteer.launch({ browser: 'firefox', executablePath: process.env.FIREFOX });
  }
  const args = [...gpuFlags, '--disable-quic', ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
  return puppeteer.launch({ executablePath: process.env.CHROMIUM, args });
}
