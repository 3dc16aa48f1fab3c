import { type Audio, type Diarization, toJson, toRttm, type Turn } from 'milrun/audio';
import { barChart } from '../shared/bar-chart.js';
import { Choice, downloadButton } from '../shared/controls.js';
import { fill, h, styled, toolCard } from '../shared/dom.js';
import { formatDuration, formatShare, plural, withoutExtension } from '../shared/format.js';
import { Player } from '../shared/player.js';
import { transport } from '../shared/transport.js';
import { speakerColour } from './colours.js';
import { carryNames } from './names.js';
import { Timeline } from './timeline.js';

const TURN_KINDS = [
  ['turns', 'With overlaps'],
  ['exclusiveTurns', 'One at a time'],
] as const;

const talkTime = (turns: readonly Turn[]): number => turns.reduce((sum, { start, end }) => sum + end - start, 0);

/** A recording, which can be heard at once, and later its speakers. */
export class Result {
  readonly element: HTMLElement;
  readonly player: Player;
  diarization: Diarization | undefined;

  readonly #timeline: Timeline;
  readonly #summary = h('p', 'muted');
  readonly #speakers = h('div', 'stack');
  readonly #speakersCard: HTMLElement;
  readonly #kind = new Choice('Turns', TURN_KINDS, 'turns', this.#render.bind(this));
  #names = new Map<string, string>();

  constructor(
    name: string,
    readonly audio: Audio,
  ) {
    this.player = new Player({ ...audio, ready: audio.samples.length });
    this.#timeline = new Timeline(audio, this.player);
    const file = withoutExtension(name);
    const downloads = Object.entries({ RTTM: toRttm, JSON: toJson }).map(([format, write]) =>
      downloadButton(format, `${file}.${format.toLowerCase()}`, () => write(this.#turns, { file, names: this.#names })),
    );
    this.#speakersCard = toolCard('Speakers', [this.#kind.element, h('div', 'row', ...downloads)], this.#speakers);
    this.#speakersCard.hidden = true;
    const controls = transport(this.player, this.#timeline.zoom);
    const recordingCard = toolCard(name, [this.#summary], this.#timeline.element, controls);
    this.element = h('div', 'stack', recordingCard, this.#speakersCard);
  }

  /** `summary` tells how the result was made, if that has changed. */
  show(diarization: Diarization, summary?: string): void {
    this.#names = carryNames(this.#names, this.diarization?.speakers ?? [], diarization.speakers);
    this.diarization = diarization;
    this.#summary.textContent = summary ?? this.#summary.textContent;
    this.#speakersCard.hidden = false;
    this.#render();
  }

  get #turns(): Turn[] {
    return this.diarization?.[this.#kind.value] ?? [];
  }

  #render(): void {
    const { speakers = [], warnings = [] } = this.diarization ?? {};
    const lanes = speakers.map(({ speaker }, index) => ({
      speaker,
      colour: speakerColour(index),
      turns: this.#turns.filter((turn) => turn.speaker === speaker),
    }));
    const renames = this.#timeline.show(lanes);
    const total = talkTime(this.#turns);
    const bars = lanes.map(({ speaker, colour, turns }, index) => {
      const value = talkTime(turns);
      const text = `${formatDuration(value)} · ${formatShare(value / (total || 1))} · ${plural(turns.length, 'turn')}`;
      const label = styled(h('span', 'speaker', this.#nameInput(speaker, renames[index])), { colour });
      return { label, value, text, colour };
    });
    fill(this.#speakers, [
      ...warnings.map((warning) => h('p', 'notice', `You ${warning}.`)),
      bars.length > 0 && barChart('Talk time', bars, total),
      h(
        'small',
        '',
        bars.length > 0 ? 'Type over a name to change it. Click a turn to hear it.' : 'No speech was found.',
      ),
    ]);
  }

  #nameInput(speaker: string, onName?: (name: string) => void): HTMLInputElement {
    const value = this.#names.get(speaker) ?? '';
    const input = h('input', { value, placeholder: speaker, ariaLabel: `Name of ${speaker}`, spellcheck: false });
    const update = (): void => {
      this.#names.set(speaker, input.value.trim());
      onName?.(input.value.trim() || speaker);
    };
    input.oninput = update;
    update();
    return input;
  }
}
