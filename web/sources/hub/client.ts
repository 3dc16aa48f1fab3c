// The three requests that a model needs: a revision's commit, a folder's files, and a file.
import { invalidInput, MilrunError } from '../../errors.js';
import type { HubOptions } from '../../types.js';
import { describeRefusal, request } from '../http.js';
import { folderOf } from '../search.js';
import { DEFAULT_ENDPOINT, parseUrl } from '../spec.js';
import { formatAddress, type HubAddress } from './address.js';

export interface HubFile {
  /** From the repository's root. */
  path: string;
  size: number;
  /** The SHA-256 of a file in large-file storage, or else Git's SHA-1 for it. */
  hash: string;
}

export interface Listing {
  commit: string;
  files: HubFile[];
}

interface TreeEntry {
  type: string;
  path: string;
  size: number;
  oid: string;
  lfs?: { oid: string };
}

export const COMMIT = /^[\da-f]{40}$/;
const HASH = /^([\da-f]{40}|[\da-f]{64})$/;
/** Of 1,000 entries each. */
const MAX_PAGES = 64;

/** The hub itself has said no, so a cached copy is no substitute. */
export class Refusal extends MilrunError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super('source', message);
  }
}

const encodePath = (path: string): string => path.split('/').map(encodeURIComponent).join('/');

export class HubClient {
  readonly endpoint: string;
  readonly #token: string;

  constructor(
    private readonly address: HubAddress,
    { endpoint = DEFAULT_ENDPOINT, token = '' }: HubOptions,
  ) {
    const { origin, pathname } = parseUrl(endpoint, ['http:', 'https:']);
    this.endpoint = origin + pathname.replace(/\/+$/, '');
    this.#token = token.trim();
    // fetch would refuse it too, but with the token in its message.
    if (/[^!-~]/.test(this.#token)) {
      throw invalidInput('the hub token holds a space or another character that no token has');
    }
  }

  /** The files under the address's path, or under its parent if the path is a file. */
  async list(signal: AbortSignal | undefined): Promise<Listing> {
    const { repo, revision, path } = this.address;
    const url = new URL(`${this.endpoint}/api/models/${repo}/revision/${encodeURIComponent(revision)}?expand=sha`);
    const { sha: commit } = Object((await this.#getJson(url, signal)).body) as { sha?: unknown };
    if (typeof commit !== 'string' || !COMMIT.test(commit)) {
      throw this.#strangeAnswer();
    }
    let files = await this.#listFolder(commit, path, signal);
    if (path !== '' && !files.some((file) => file.path.startsWith(`${path}/`))) {
      files = await this.#listFolder(commit, folderOf(path).slice(0, -1), signal);
      if (!files.some((file) => file.path === path)) {
        throw new Refusal(404, `${formatAddress(this.address)} is missing: the repository has no such file or folder`);
      }
    }
    return { commit, files };
  }

  download(commit: string, path: string, location: string, signal: AbortSignal | undefined): Promise<Response> {
    return this.#get(
      new URL(`${this.endpoint}/${this.address.repo}/resolve/${commit}/${encodePath(path)}`),
      location,
      signal,
    );
  }

  /** Empty if there is no such folder. */
  async #listFolder(commit: string, folder: string, signal: AbortSignal | undefined): Promise<HubFile[]> {
    const tree = `${this.endpoint}/api/models/${this.address.repo}/tree/${commit}`;
    let next: string | undefined = `${tree}${folder && `/${encodePath(folder)}`}?recursive=true&expand=false`;
    const files: HubFile[] = [];
    for (let page = 0; next !== undefined; page++) {
      if (page === MAX_PAGES) {
        throw new MilrunError('unsupported', `${formatAddress(this.address)} has too many files: name a folder in it`);
      }
      try {
        const { body, headers } = await this.#getJson(new URL(next, tree), signal);
        files.push(...this.#filesIn(body));
        next = /<([^<>]+)>;\s*rel="next"/.exec(headers.get('link') ?? '')?.[1];
      } catch (error) {
        if (page === 0 && error instanceof Refusal && error.status === 404) {
          break;
        }
        throw error;
      }
    }
    return files;
  }

  #filesIn(entries: unknown): HubFile[] {
    if (!Array.isArray(entries)) {
      throw this.#strangeAnswer();
    }
    return (entries as (Partial<TreeEntry> | null)[]).flatMap((entry) => {
      const { type, path, size = -1, oid, lfs } = entry ?? {};
      const hash = lfs?.oid ?? oid ?? '';
      if (type !== 'file') {
        return [];
      }
      if (typeof path !== 'string' || /(^|\/)\.{0,2}(\/|$)/.test(path) || !(size >= 0) || !HASH.test(hash)) {
        throw this.#strangeAnswer();
      }
      return [{ path, size, hash }];
    });
  }

  async #getJson(url: URL, signal: AbortSignal | undefined): Promise<{ body: unknown; headers: Headers }> {
    const response = await this.#get(url, formatAddress(this.address), signal);
    const body: unknown = await response.json().catch(() => {
      signal?.throwIfAborted();
      throw this.#strangeAnswer();
    });
    return { body, headers: response.headers };
  }

  async #get(url: URL, location: string, signal: AbortSignal | undefined): Promise<Response> {
    // A link to the next page could point anywhere. On a redirect to another origin, fetch itself drops the header.
    const isTrusted = this.#token !== '' && url.origin === new URL(this.endpoint).origin;
    const headers = new Headers(isTrusted ? { Authorization: `Bearer ${this.#token}` } : {});
    const response = await request(url, location, { headers, signal, cache: 'no-store' });
    if (response.ok) {
      return response;
    }
    const { status } = response;
    const message = `${location} cannot be downloaded from ${this.endpoint}: ${await describeRefusal(response)}`;
    if (status === 404) {
      throw new Refusal(status, `${message}. Check the repository's name and the revision`);
    }
    // The hub also answers 401 for a repository that does not exist.
    const advice = `Check the name; a private or gated repository needs ${this.#token ? 'another' : 'a'} token`;
    throw [401, 403].includes(status)
      ? new Refusal(status, `${message}. ${advice}`)
      : new MilrunError('source', message);
  }

  #strangeAnswer(): MilrunError {
    const cause = `${this.endpoint} answered with something other than the hub's JSON, such as an HTML page`;
    return new MilrunError('source', `${formatAddress(this.address)} cannot be downloaded: ${cause}`);
  }
}
