// What every back end draws alike: the colors, the lines of the head, and code within a sentence.

import { present } from "../../core/collections.js";
import type { Page, Tone } from "./page.js";

export const INK = { text: "#1b2430", quiet: "#5b6675", rule: "#dde2e9", wash: "#f4f6f9", accent: "#1f4e8c" } as const;

export const TONES: Readonly<Record<Tone, { readonly ink: string; readonly wash: string }>> = {
  good: { ink: "#17663f", wash: "#e8f5ee" },
  warning: { ink: "#855000", wash: "#fdf3df" },
  bad: { ink: "#a82a22", wash: "#fcebe9" },
};

export function colorsOf(tone: Tone | undefined, ink: string = INK.text): { ink: string; wash: string } {
  return tone ? TONES[tone] : { ink, wash: INK.wash };
}

/** Findings and advice put commands and keys in backticks. */
export function codeSpans(line: string): { text: string; isCode: boolean }[] {
  return line.split(/`([^`]+)`/).map((part, index) => ({ text: part, isCode: index % 2 === 1 }));
}

export function pageTitle(page: Page): string {
  return `${page.kind}: ${page.title}`;
}

/** The line above the title. */
export function issuerOf({ organization, kind }: Page): string {
  return present([organization, kind]).join(" · ");
}

/** The line under the title, where badges cannot be drawn. */
export function badgesAndFacts({ badges, facts }: Page): string {
  return [...badges.map(({ text }) => text), ...facts].join(" · ");
}
