// Does a task's signal processing for a page, so that it never blocks the page's thread.
import type { ErrorCode, MilrunError } from '../../errors.js';
import type { Method } from './dsp.js';
import { Workbench } from './workbench.js';

export interface Request {
  method: Method;
  args: unknown[];
}

export type Reply = { result: unknown } | { code: ErrorCode; message: string };

const workbench = new Workbench(async (url) => {
  const response = await fetch(url);
  if (!response.ok) {
    throw new Error(`the server answered ${response.status}`);
  }
  return response.arrayBuffer();
});

self.onmessage = async ({ data }: MessageEvent<Request>) => {
  const reply = await workbench.perform(data.method, data.args).then(
    (result): Reply => ({ result }),
    (error: unknown): Reply => ({ code: (error as MilrunError).code, message: (error as MilrunError).message }),
  );
  self.postMessage(reply);
};
