const PALETTE_SIZE = 8;
const GOLDEN_ANGLE = 137.5;

/** As a CSS value. */
export function speakerColour(index: number): string {
  return index < PALETTE_SIZE ? `var(--series-${index})` : `oklch(65% 0.14 ${(index * GOLDEN_ANGLE) % 360})`;
}
