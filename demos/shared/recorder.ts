import { button } from './controls.js';
import { fill, icon } from './dom.js';
import { formatClock } from './format.js';

const PROBLEMS: Partial<Record<string, string>> = {
  NotAllowedError: 'this page may not use the microphone. Allow it in the site settings of your browser.',
  NotFoundError: 'no microphone was found.',
  NotReadableError: 'the microphone could not be opened. Another program may be using it.',
};

async function openMicrophone(): Promise<MediaStream> {
  if (!isSecureContext) {
    throw new Error('browsers allow recording only on HTTPS or localhost.');
  }
  // These filters are made for calls. They take away quiet speakers, and what tells voices apart.
  const audio = { echoCancellation: false, noiseSuppression: false };
  return navigator.mediaDevices.getUserMedia({ audio }).catch((cause: unknown) => {
    const { name, message } = cause as DOMException;
    throw new Error(PROBLEMS[name] ?? `the microphone could not be opened: ${message}`, { cause });
  });
}

/** Records from one press to the next. */
export function recordButton(onFile: (file: File) => void, onError: (error: unknown) => void): HTMLButtonElement {
  let state: MediaRecorder | 'opening' | undefined;
  const element = button('', () => {
    if (state instanceof MediaRecorder) {
      state.stop();
    } else if (!state) {
      state = 'opening';
      record().then(onFile, onError).finally(reset);
    }
  });

  function reset(): void {
    state = undefined;
    element.classList.remove('recording');
    fill(element, [icon('microphone'), 'Record']);
  }

  async function record(): Promise<File> {
    const stream = await openMicrophone();
    const start = performance.now();
    const clock = new Text('Stop 0:00');
    const timer = setInterval(() => (clock.data = `Stop ${formatClock((performance.now() - start) / 1000)}`), 250);
    try {
      const recorder = (state = new MediaRecorder(stream));
      element.classList.add('recording');
      fill(element, [icon('stop'), clock]);
      const { data } = await new Promise<BlobEvent>((resolve) => {
        recorder.ondataavailable = resolve;
        recorder.start();
      });
      return new File([data], 'Recording', { type: data.type });
    } finally {
      clearInterval(timer);
      for (const track of stream.getTracks()) {
        track.stop();
      }
    }
  }

  reset();
  return element;
}
