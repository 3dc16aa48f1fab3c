import { join } from 'node:path';
import { ensureModel } from '../../scripts/lib/python.mjs';
import { readJson } from '../support/cases.js';
import { runScript } from '../support/exported.js';

const classifier = ensureModel('resnet50');
const { newTokens, texts } = readJson(ensureModel('distilgpt2'), 'expected.json');

test("classify.mjs gives PyTorch's label, and ranks it first", () => {
  const [label, , best] = runScript('examples/classify.mjs', join(classifier, 'picture.png')).split('\n');
  expect(label.trim()).toBe(readJson(classifier, 'expected.json').label);
  expect(best).toContain(`%  ${label.trim()}`);
});

test.each(Object.entries(texts))("generate.mjs continues %j with PyTorch's greedy text", (prompt, text) => {
  expect(runScript('examples/generate.mjs', prompt, String(newTokens))).toBe(`${text}\n`);
});
