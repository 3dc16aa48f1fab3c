import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';

/** @type {Record<string, string>} */
const TYPES = {
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
  '.html': 'text/html',
};

/**
 * Serves each folder under its URL prefix, on loopback. `intercept` may answer a request itself, and then returns true.
 * @param {Record<string, string>} folders
 * @param {{ headers?: Record<string, string>, intercept?: (...exchange: Parameters<import('node:http').RequestListener>) => boolean }} options
 */
export async function serve(folders, { headers = {}, intercept = () => false } = {}) {
  /** @type {(string | undefined)[]} */
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(request.url);
    if (intercept(request, response)) {
      return;
    }
    const path = decodeURIComponent(new URL(request.url ?? '/', 'http://localhost').pathname);
    const prefix = Object.keys(folders).find((start) => path.startsWith(start));
    const body =
      prefix && (await readFile(join(folders[prefix] ?? '', path.slice(prefix.length))).catch(() => undefined));
    response.writeHead(body ? 200 : 404, {
      ...headers,
      'Content-Type': TYPES[extname(path)] ?? 'application/octet-stream',
    });
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
