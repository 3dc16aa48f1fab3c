import { type PoolThreadStart, servePool } from '../engine/pool-thread.js';

self.onmessage = ({ data }: MessageEvent<PoolThreadStart>) => {
  servePool(data);
  self.close();
};
