import type { NamedModel } from './model-picker.js';

interface Handlers {
  /** Gets folders, zips and .mlmodel files, and without `onFile` everything else too. */
  onModel?: (model: NamedModel) => void;
  /** Gets the other files. */
  onFile?: (file: File) => void;
}

async function isModelFile(file: File): Promise<boolean> {
  const head = await file.slice(0, 4).text().catch(String);
  return head === 'PK\x03\x04' || /\.(zip|mlmodel)$/i.test(file.name);
}

/** A drop goes to the innermost element that accepts drops. */
export function acceptDrops(element: HTMLElement, { onModel, onFile }: Handlers): void {
  const claims = (event: DragEvent): boolean => {
    if (event.defaultPrevented || !event.dataTransfer?.types.includes('Files')) {
      return false;
    }
    event.preventDefault();
    return true;
  };
  element.addEventListener('dragover', (event) => element.classList.toggle('dragging', claims(event)));
  element.addEventListener('dragleave', () => {
    element.classList.remove('dragging');
  });
  element.addEventListener('drop', (event) => {
    element.classList.remove('dragging');
    // The browser empties the list when this handler returns.
    for (const item of claims(event) ? (event.dataTransfer?.items ?? []) : []) {
      void take(item.webkitGetAsEntry(), item.getAsFile());
    }
  });

  async function take(entry: FileSystemEntry | null, file: File | null): Promise<void> {
    if (entry?.isDirectory) {
      onModel?.({ name: entry.name, source: entry });
    } else if (file && onModel && (!onFile || (await isModelFile(file)))) {
      onModel({ name: file.name, source: file });
    } else if (file) {
      onFile?.(file);
    }
  }
}
