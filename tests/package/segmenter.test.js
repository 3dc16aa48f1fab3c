import { ensureModel } from '../../scripts/lib/python.mjs';
import { expectCaseToMatch, runScript } from '../support/exported.js';

const folder = ensureModel('segmenter');

test.each([1, 2])("pyannote's segmenter matches its ONNX file on %i threads", (threads) =>
  expectCaseToMatch(folder, threads),
);

test('the demo finds the four turns that the sample was made from', () => {
  const output = runScript('demos/who-speaks-when.mjs');
  const turns = [...output.matchAll(/^([\d.]+) to ([\d.]+) s +Speaker (\d)/gm)].map((match) =>
    match.slice(1).map(Number),
  );
  const spoken = [
    [0.2, 2.4, 1],
    [3.2, 6.2, 2],
    [6.4, 8.1, 1],
    [8.5, 9.5, 2],
  ];
  expect(turns).toEqual(
    spoken.map(([start, end, speaker]) => [expect.closeTo(start, 0), expect.closeTo(end, 0), speaker]),
  );
});
