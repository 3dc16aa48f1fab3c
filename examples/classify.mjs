// node examples/classify.mjs PICTURE
// Names what a picture shows, with ResNet-50. Export the model first: npm run export -- resnet50
import { loadModel } from 'milrun';
import sharp from 'sharp';

const [picture] = process.argv.slice(2);
if (!picture) {
  console.error('usage: node examples/classify.mjs PICTURE');
  process.exit(2);
}

const model = await loadModel(new URL('../models/resnet50/model.mlpackage', import.meta.url));
const [, , height = 0, width = 0] = model.inputs[0]?.shape ?? [];
const rgba = sharp(picture).autoOrient().resize(width, height).toColourspace('srgb').ensureAlpha();

const outputs = await model.run({ image: { data: await rgba.raw().toBuffer(), width, height } });
await model.dispose();

console.log(outputs.label?.label, '\n');
const ranked = [...(outputs.label_probs?.probabilities ?? [])].sort(([, a], [, b]) => b - a);
for (const [label, probability] of ranked.slice(0, 5)) {
  console.log(`${(100 * probability).toFixed(1).padStart(5)}%  ${label}`);
}
