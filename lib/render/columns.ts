import stringWidth from "string-width";
import { printable } from "../core/input/text.js";
import { shortened } from "../core/words.js";

const MAX_CELL_CHARS = 96;

/**
 * Lays rows out in columns for a fixed-width font.
 *
 * @param textColumns How many columns, from the left, hold text. The others hold figures, and are aligned right.
 */
export function alignColumns(rows: readonly (readonly string[])[], textColumns = 1): string[] {
  const cells = rows.map((row) => row.map((cell) => shortened(printable(cell), MAX_CELL_CHARS)));
  const widths: number[] = [];
  for (const row of cells)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, stringWidth(cell));
  return cells.map((row) =>
    row
      .map((cell, index) => {
        const padding = " ".repeat((widths[index] ?? 0) - stringWidth(cell));
        return index < textColumns ? cell + padding : padding + cell;
      })
      .join("  ")
      .trimEnd(),
  );
}

/** Joins blocks of lines with an empty line between them, and leaves out those that have none. */
export function paragraphs(blocks: readonly (readonly string[])[]): string {
  return blocks.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n");
}

/** Breaks text at spaces, and indents every line. */
export function wrap(text: string, width: number, indent = ""): string[] {
  const lines: string[] = [];
  for (const word of printable(text).split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(indent + word);
  }
  return lines;
}

/** Like `wrap`, with a bullet or a number in place of the first line's indent. */
export function wrapAfter(marker: string, text: string, width: number, indent: string): string[] {
  return wrap(text, width, indent).map((line, index) => (index === 0 ? marker + line.trimStart() : line));
}
