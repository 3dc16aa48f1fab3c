// node examples/generate.mjs PROMPT [NEW_TOKENS]
// Continues a text with DistilGPT2, token by token. Export the model first: npm run export -- distilgpt2
import { readFile } from 'node:fs/promises';
import { Tokenizer } from '@huggingface/tokenizers';
import { loadModel } from 'milrun';

const [prompt, newTokens = '40'] = process.argv.slice(2);
if (!prompt || !/^[1-9]\d*$/.test(newTokens)) {
  console.error('usage: node examples/generate.mjs PROMPT [NEW_TOKENS]');
  process.exit(2);
}

const folder = new URL('../models/distilgpt2/', import.meta.url);
const model = await loadModel(new URL('model.mlpackage', folder));
/** @param {string} name */
const readJson = async (name) => /** @type {object} */ (JSON.parse(await readFile(new URL(name, folder), 'utf8')));
const tokenizer = new Tokenizer(
  await readJson('tokenizer/tokenizer.json'),
  await readJson('tokenizer/tokenizer_config.json'),
);

/**
 * Lets each of the last `count` tokens see itself and all before it.
 * @param {number} count
 * @param {number} total
 */
function causalMask(count, total) {
  const data = new Float32Array(count * total);
  for (let row = 0; row < count; row++) {
    data.fill(-Infinity, row * total + (total - count) + row + 1, (row + 1) * total);
  }
  return { data, shape: [count, total] };
}

// The state holds every earlier token's keys and values, so each run gets only the new tokens.
const state = await model.createState();
const tokens = tokenizer.encode(prompt).ids;
const context = model.inputs[0]?.ranges?.[1]?.max ?? Infinity;
const limit = Math.min(tokens.length + Number(newTokens), context + 1);
let cached = 0;
let printed = '';

/** @param {boolean} isLast a token may end inside a character, which then has to wait for the next */
function printNewText(isLast) {
  const text = tokenizer.decode(tokens, { clean_up_tokenization_spaces: false });
  if (isLast || !text.endsWith('\uFFFD')) {
    process.stdout.write(text.slice(printed.length) + (isLast ? '\n' : ''));
    printed = text;
  }
}

do {
  printNewText(false);
  const fresh = tokens.slice(cached);
  const inputs = { tokens: { data: fresh, shape: [1, fresh.length] }, mask: causalMask(fresh.length, tokens.length) };
  const scores = [...((await model.run(inputs, { state })).logits?.data ?? [])];
  cached = tokens.length;
  const next = scores.indexOf(scores.reduce((a, b) => Math.max(a, b)));
  if (next === Number(model.metadata.userDefined.end_token)) {
    break;
  }
  tokens.push(next);
} while (tokens.length < limit);
printNewText(true);
await model.dispose();
