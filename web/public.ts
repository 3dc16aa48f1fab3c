// What every entry point exports beside its own loadModel.
export { MilrunError, type ErrorCode } from './errors.js';
export type * from './types.js';
