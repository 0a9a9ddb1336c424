import type { Labels } from "../../domain/policy/labels.js";

export interface Sample {
  readonly metric: string;
  readonly labels: Labels;
  readonly value: number;
}

const LINE = /^([\w:]+)\{(.*)\}\s+(\S+)/;
const LABEL = /(\w+)="((?:[^"\\]|\\.)*)"/g;

/** The samples of the wanted metrics in a page of Prometheus's text format. */
export function* parseExposition(page: string, wanted: (metric: string) => boolean): Generator<Sample> {
  for (const line of page.split("\n")) {
    if (!wanted(line.slice(0, line.indexOf("{")))) continue;
    // A slice of a string keeps the whole of it in memory, and labels are kept for an hour.
    const [, metric, labels = "", value] = LINE.exec(Buffer.from(line).toString()) ?? [];
    if (!metric) continue;
    const pairs = Array.from(labels.matchAll(LABEL), ([, key, text = ""]) => [key, unescapeValue(text)]);
    yield { metric, labels: Object.fromEntries(pairs), value: Number(value) };
  }
}

function unescapeValue(text: string): string {
  return text.replace(/\\(.)/g, (_, char: string) => (char === "n" ? "\n" : char));
}
