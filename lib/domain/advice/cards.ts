/** A MIG profile of which a card holds at least two. */
export interface MigProfile {
  readonly name: string;
  readonly perCard: number;
  /** Shares of the card. */
  readonly compute: number;
  readonly memory: number;
}

/** Compute slices, eighths of memory and instances to a card, smallest first. */
const SEVEN_WAY = [
  [1, 1, 7],
  [1, 2, 4],
  [2, 2, 3],
  [3, 4, 2],
] as const;
const FOUR_WAY = [
  [1, 2, 4],
  [2, 4, 2],
] as const;

/** The gigabytes in each profile's name, as the GPU Operator's default configuration spells them. */
const MIG_CARDS: readonly { model: RegExp; mib: number; slices: 4 | 7; gigabytes: readonly number[] }[] = [
  { model: /\bA100\b/, mib: 40960, slices: 7, gigabytes: [5, 10, 10, 20] },
  { model: /\b[AH]100\b/, mib: 81920, slices: 7, gigabytes: [10, 20, 20, 40] },
  { model: /\bH200\b/, mib: 144384, slices: 7, gigabytes: [18, 35, 35, 71] },
  { model: /\bB200\b/, mib: 183359, slices: 7, gigabytes: [23, 45, 45, 90] },
  { model: /\bGB200\b/, mib: 189440, slices: 7, gigabytes: [23, 47, 47, 93] },
  { model: /\bB300\b/, mib: 275040, slices: 7, gigabytes: [34, 67, 67, 135] },
  { model: /\bA30\b/, mib: 24576, slices: 4, gigabytes: [6, 12] },
  { model: /RTX.PRO.6000/, mib: 98304, slices: 4, gigabytes: [24, 48] },
];

/** Empty for a card that has no MIG, or whose profiles are not known. */
export function migProfiles(model: string | null, memoryMib: number): MigProfile[] {
  const card = MIG_CARDS.find((each) => each.model.test(model ?? "") && Math.abs(memoryMib / each.mib - 1) < 0.05);
  if (!card) return [];
  return (card.slices === 7 ? SEVEN_WAY : FOUR_WAY).map(([slices, eighths, perCard], index) => ({
    name: `${slices}g.${card.gigabytes[index]}gb`,
    perCard,
    compute: slices / card.slices,
    memory: eighths / 8,
  }));
}

/** Dense FP16 teraflops and memory bandwidth in GB/s, rounded. They say which card is too slow, and no more. */
const SPEEDS: readonly (readonly [model: RegExp, teraflops: number, bandwidth: number])[] = [
  [/\bV100\b/, 125, 900],
  [/\bA10G\b/, 70, 600],
  [/\bL4\b/, 120, 300],
  [/\bL40S\b/, 360, 860],
  [/\bA100\b/, 310, 2040],
  [/\bH100\b/, 990, 3350],
  [/\bH200\b/, 990, 4800],
  [/\bB200\b/, 2250, 8000],
];

/** What share of one card's work another can do, whichever of the two limits binds. Zero where it is not known. */
export function relativeSpeed(model: string | undefined, comparedWith: string | null): number {
  const [ours, theirs] = [model, comparedWith].map((name) => SPEEDS.find(([pattern]) => pattern.test(name ?? "")));
  return ours && theirs ? Math.min(ours[1] / theirs[1], ours[2] / theirs[2]) : 0;
}
