import { ensureModel } from '../../scripts/lib/python.mjs';
import { expectCaseToMatch } from '../support/exported.js';

describe.each(['dinov2', 'mobilenet', 'resnet50', 't5-encoder', 'wav2vec2'])('%s', (name) => {
  const folder = ensureModel(name);
  test.each([1, 2])('matches PyTorch on %i threads', (threads) => expectCaseToMatch(folder, threads));
});
