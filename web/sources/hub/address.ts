import { invalidInput } from '../../errors.js';
import { describeValue } from '../../model/names.js';

export interface HubAddress {
  /** "owner/name" */
  repo: string;
  revision: string;
  /** With no slash at either end; empty for the whole repository. */
  path: string;
}

const ADDRESS = /^hf:(?:\/\/)?(\w[\w.-]*\/\w[\w.-]*)(?:@(refs\/pr\/\d+|[^/]+))?(?:\/(.*))?$/s;

export function parseAddress(text: string): HubAddress {
  const [, repo, revision = 'main', path = ''] = ADDRESS.exec(text) ?? [];
  const parts = path.split('/').filter((part) => part !== '');
  if (repo === undefined || [revision, ...parts].some((part) => /^\.\.?$/.test(part))) {
    throw invalidInput(`${describeValue(text)} is not of the form hf:owner/repo/path or hf:owner/repo@revision/path`);
  }
  return { repo, revision: revision.replace(/%2f/gi, '/'), path: parts.join('/') };
}

export function formatAddress({ repo, revision, path }: HubAddress): string {
  return `hf:${repo}${revision === 'main' ? '' : `@${revision}`}${path === '' ? '' : `/${path}`}`;
}
