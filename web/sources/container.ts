// Tells from its contents what kind of model a source holds.
import { MilrunError } from '../errors.js';
import { MissingFileError, type ModelFiles, type Source } from './files.js';
import { headText, readGenuine } from './impostors.js';

interface File {
  files: ModelFiles;
  path: string;
  bytes: Uint8Array;
}

/** With the model's protobuf, or the file that showed it to be compiled. */
export interface Container extends File {
  format: 'protobuf' | 'compiled';
}

type Opener = (file: File, signal: AbortSignal | undefined) => Container | Promise<Container>;

/** The files that mark a folder as a model, with the ending that makes each worth trying first. */
const MARKERS: readonly { path: string; ending?: string; open: Opener }[] = [
  { path: 'model.mil', ending: '.mlmodelc', open: openCompiled },
  { path: 'Manifest.json', ending: '.mlpackage', open: openPackage },
  { path: 'model.espresso.net', open: refuseNeuralNetwork },
  { path: 'coremldata.bin', open: openCompiled },
];

export async function openContainer(source: Source, signal?: AbortSignal): Promise<Container> {
  const { folder, file } = source;
  const candidates = [
    ...(folder ? MARKERS.map((marker) => ({ ...marker, files: folder })) : []),
    ...(file ? [{ files: file.folder, path: file.name, ending: '.mlmodel', open: openLoneFile }] : []),
  ];
  const isLikely = ({ ending }: { ending?: string }): number => Number(!!ending && source.name.endsWith(ending));
  candidates.sort((a, b) => isLikely(b) - isLikely(a));

  const failures: MilrunError[] = [];
  for (const { files, path, open } of candidates) {
    const bytes = await readGenuine(files, path, signal).catch((error: unknown) => {
      if (!(error instanceof MilrunError)) {
        throw error;
      }
      failures.push(error);
    });
    if (bytes) {
      return open({ files, path, bytes }, signal);
    }
  }
  throw (
    failures.find((failure) => !(failure instanceof MissingFileError)) ??
    new MilrunError(
      'source',
      `found no Core ML model at ${source.name}: a .mlmodelc holds model.mil and a .mlpackage holds Manifest.json, ` +
        `but ${failures[0]?.message ?? 'nothing is there'}`,
    )
  );
}

function openCompiled(file: File): Container {
  return { ...file, format: 'compiled' };
}

interface Manifest {
  rootModelIdentifier?: string;
  itemInfoEntries?: Record<string, { path?: unknown } | undefined>;
}

async function openPackage({ files, path, bytes }: File, signal: AbortSignal | undefined): Promise<Container> {
  let modelPath: unknown;
  try {
    const manifest = JSON.parse(new TextDecoder().decode(bytes)) as Manifest;
    modelPath = manifest.itemInfoEntries?.[manifest.rootModelIdentifier ?? '']?.path;
  } catch {
    throw new MilrunError('invalid-model', `${files.locate(path)} is damaged or cut short: it is not a JSON object`);
  }
  if (typeof modelPath !== 'string') {
    throw new MilrunError('invalid-model', `${files.locate(path)} names no root model`);
  }
  const root = `Data/${modelPath}`;
  return { format: 'protobuf', files, path: root, bytes: await readGenuine(files, root, signal) };
}

function openLoneFile(file: File, signal: AbortSignal | undefined): Container | Promise<Container> {
  const head = headText(file.bytes);
  if (head.startsWith('PK\x03\x04')) {
    const message = `${file.files.locate(file.path)} is a zip archive: unpack it and load the folder inside`;
    throw new MilrunError('unsupported', message);
  }
  if (/^program\s*\(/.test(head)) {
    return openCompiled(file);
  }
  return head.startsWith('{') ? openPackage(file, signal) : { ...file, format: 'protobuf' };
}

function refuseNeuralNetwork({ files, path }: File): never {
  throw new MilrunError(
    'unsupported',
    `${files.locate(path)} belongs to the old NeuralNetwork format, and milrun runs only ML Programs. ` +
      'Convert the source model again with coremltools, passing convert_to="mlprogram"',
  );
}
