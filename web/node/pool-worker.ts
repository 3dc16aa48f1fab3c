import { workerData } from 'node:worker_threads';
import { type PoolThreadStart, servePool } from '../engine/pool-thread.js';

servePool(workerData as PoolThreadStart);
