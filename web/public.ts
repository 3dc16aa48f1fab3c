// What every entry point exports beside its own loadModel.
export { MilrunError, type ErrorCode } from './errors.js';
export { type NpyArray, type NpyData, parseNpy, toNpy } from './formats/npy.js';
export type * from './types.js';
