import { accumulator, classifier, described, imageDoubler, tensor } from '../support/models.js';
import { expectError, load, values } from './support.js';

describe('states and functions', () => {
  const step = async (model, x, options) => values((await model.run({ x: tensor(x) }, options)).after);

  test('states are independent, and reset to zero', async () => {
    const model = await load(accumulator(), { function: 'accumulate' });
    expect(model.states).toMatchObject([{ name: 'total', dtype: 'float16', shape: [2] }]);
    const [first, second] = [await model.createState(), await model.createState()];
    await step(model, [1, 2], { state: first });
    expect(await step(model, [5, 5], { state: second })).toEqual([5, 5]);
    expect(await step(model, [1, 2], { state: first })).toEqual([2, 4]);
    await first.reset();
    expect(await step(model, [1, 2], { state: first })).toEqual([1, 2]);
    expect(await step(model, [5, 5], { state: second })).toEqual([10, 10]);
  });

  test('functions share a state', async () => {
    const model = await load(accumulator(), { function: 'scale' });
    expect([model.function, model.functions.map(({ name }) => name)]).toEqual(['scale', ['accumulate', 'scale']]);
    const state = await model.createState();
    await step(model, [3, 4], { state, function: 'accumulate' });
    expect(await step(model, [2, 10], { state })).toEqual([6, 40]);
  });

  test('an unknown function is refused with the known ones', async () => {
    await expectError(load(accumulator(), { function: 'main' }), 'invalid-input', /"main".*"accumulate", "scale"/);
  });

  test('a run needs a live state of its own model', async () => {
    const [model, other] = [await load(accumulator()), await load(accumulator())];
    const state = await model.createState();
    await expectError(step(model, [1, 1]), 'invalid-input', /state/);
    await expectError(step(model, [1, 1], { state: model.createState() }), 'invalid-input', /Promise/);
    await expectError(step(other, [1, 1], { state }), 'invalid-input', /another model/);
    await state.dispose();
    await expectError(step(model, [1, 1], { state }), 'disposed', /state/);
    await expectError(state.reset(), 'disposed', /state/);
  });
});

describe('the model description', () => {
  test('gives metadata, and the inputs in their own order', async () => {
    const model = await load(described());
    expect(model.metadata).toMatchObject({
      description: 'Shifts and scales',
      version: '1.2',
      author: 'Zoë',
      license: 'MIT',
    });
    expect(Object.entries(model.metadata.userDefined)).toEqual([['__proto__', 'plain text']]);
    expect(model.inputs).toMatchObject([
      { name: 'x', description: 'The signal', optional: false },
      { name: 'bias', optional: true, defaultValue: 10 },
      { name: 'gain', kind: 'number' },
    ]);
  });

  test('fills in an optional input, and takes a number for a scalar', async () => {
    const model = await load(described());
    const x = tensor([1, 2]);
    expect(values((await model.run({ x, gain: 2, bias: tensor([0, 1]) })).y)).toEqual([2, 6]);
    expect(values((await model.run({ x, gain: 2 })).y)).toEqual([22, 24]);
  });
});

describe('images', () => {
  const rgba = { data: Uint8ClampedArray.of(1, 2, 3, 0, 100, 110, 200, 255), width: 2, height: 1 };

  test.each([
    ['rgb', [2, 200, 4, 220, 6, 400]],
    ['bgr', [6, 400, 4, 220, 2, 200]],
  ])('RGBA goes into and out of a %s model', async (color, planes) => {
    const model = await load(imageDoubler(color));
    expect(model.inputs).toMatchObject([{ kind: 'image', color, shape: [1, 3, 1, 2] }]);
    const out = await model.run({ picture: rgba });
    expect(values(out.planes)).toEqual(planes);
    expect(out.doubled.image).toMatchObject({ width: 2, height: 1 });
    expect(values(out.doubled.image)).toEqual([2, 4, 6, 255, 200, 220, 255, 255]);
  });

  test("three bytes a pixel are in the model's own order, and planes work too", async () => {
    const model = await load(imageDoubler('bgr'));
    const raw = await model.run({ picture: { data: Buffer.of(1, 2, 3, 4, 5, 6), width: 2, height: 1 } });
    expect(values(raw.planes)).toEqual([2, 8, 4, 10, 6, 12]);
    expect(await model.run({ picture: tensor([1, 4, 2, 5, 3, 6], [1, 3, 1, 2]) })).toEqual(raw);
  });

  test('a gray model takes the luma of RGBA', async () => {
    const model = await load(imageDoubler('gray'));
    const picture = { data: Uint8Array.of(50, 50, 50, 255, 0, 100, 0, 255), width: 2, height: 1 };
    const { doubled } = await model.run({ picture });
    expect(values(doubled)).toEqual([100, Math.fround(117.4)]);
    expect(values(doubled.image)).toEqual([100, 100, 100, 255, 117, 117, 117, 255]);
  });

  test('the wrong size or number of bytes is refused', async () => {
    const model = await load(imageDoubler('rgb'));
    await expectError(model.run({ picture: { ...rgba, width: 1, height: 2 } }), 'invalid-input', /picture/);
    await expectError(model.run({ picture: { ...rgba, width: 3 } }), 'invalid-input', /8 bytes for 3 x 1 pixels/);
  });
});

test.each([[['cat', 'dog', 'émeu']], [[7, 40, -3]]])(
  'a classifier of %j gives its label and probabilities',
  async (labels) => {
    const model = await load(classifier(labels));
    expect(model.labels).toEqual(labels);
    const { best, scores } = await model.run({ p: tensor([0.125, 0.25, 0.625]) });
    expect(best.label).toBe(labels[2]);
    expect([...scores.probabilities]).toEqual([
      [labels[0], 0.125],
      [labels[1], 0.25],
      [labels[2], 0.625],
    ]);
  },
);
