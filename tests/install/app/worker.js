import { runDense } from './dense.js';

runDense('/dense.mlmodelc').then(postMessage, (error) => postMessage(String(error)));
