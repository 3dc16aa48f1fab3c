// Opens the app in a browser, where app/control.js asks a server for each step to take.
//
// Firefox gets no automation session: under WebDriver BiDi, version 153 now and then hangs in the `new Worker` of a worker.
import { spawn } from 'node:child_process';
import { EventEmitter, on, once } from 'node:events';
import { createRequire } from 'node:module';
import { json } from 'node:stream/consumers';
import { launchChromium } from '../browser/support.js';
import { serve } from '../support/server.js';
import { writeToProject } from './project.js';

const { createProfile } = createRequire(import.meta.url)('@puppeteer/browsers');

let profiles = 0;

/** Each opens a URL with a new profile, and resolves to a function that closes the browser. */
const OPENERS = {
  async Chromium(url, problems) {
    const browser = await launchChromium();
    const page = await browser.newPage();
    page.on('console', (message) => message.type() === 'warning' && problems.push(message.text()));
    await page.goto(url);
    return () => browser.close();
  },
  async Firefox(url) {
    const path = writeToProject({}, `../profile-${++profiles}`);
    // This profile turns off updates, telemetry and first-run pages.
    await createProfile('firefox', { path, preferences: {} });
    const firefox = spawn(process.env.FIREFOX, ['--headless', '--no-remote', '--profile', path, url], {
      stdio: 'ignore',
    });
    const exited = once(firefox, 'exit');
    return () => (firefox.kill(), exited);
  },
};

export const BROWSERS = Object.keys(OPENERS);

export async function serveControl() {
  const events = new EventEmitter();
  const intercept = (request, response) => (events.emit('request', request, response), true);
  const server = await serve({}, { intercept });

  /** `call` runs one of the app's steps. `problems` gathers the page's uncaught errors and policy violations. */
  async function open(browser, url) {
    const requests = on(events, 'request');
    const problems = [];
    let waiting;
    async function nextReport() {
      const [request, response] = (await requests.next()).value;
      waiting = response;
      const report = await json(request);
      problems.push(...report.problems);
      return report.result;
    }
    const closeBrowser = await OPENERS[browser](`${url}?control=${server.url}`, problems);
    const ready = nextReport();
    async function call(step, argument) {
      await ready;
      waiting.writeHead(200, { 'Access-Control-Allow-Origin': '*' }).end(JSON.stringify({ step, argument }));
      return nextReport();
    }
    return { call, problems, close: () => Promise.all([requests.return(), closeBrowser()]) };
  }
  return { url: server.url, open, close: server.close };
}
