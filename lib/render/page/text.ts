// A page as plain text, which is a whole statement in itself where mail has no attachments. Mail programs show it in
// any font, so it has no columns.

import { present } from "../../core/collections.js";
import { printable } from "../../core/input/text.js";
import { shortened } from "../../core/words.js";
import { paragraphs } from "../columns.js";
import { type Block, badgesAndFacts, type Page, type Phrase, pageTitle, type Table } from "./page.js";
import { withRowsCut } from "./table.js";

/** Names come from labels, in any number and length. These bounds keep a statement within SNS's 256 KB. */
const MAX_ROWS = 250;
const MAX_CELL_CHARS = 96;
const MAX_LINE_CHARS = 1000;

export function renderText(page: Page): string {
  const { organization, lead, sections, footer } = page;
  const blocks = [
    present([organization, pageTitle(page), badgesAndFacts(page)]),
    ...lead.map(linesOf),
    ...sections.flatMap(({ title, blocks }) => {
      const [first, ...rest] = blocks.map(linesOf).filter((lines) => lines.length > 0);
      return first ? [[title.toUpperCase(), ...first], ...rest] : [];
    }),
    [footer],
  ];
  return `${paragraphs(blocks.map((lines) => lines.map((line) => printable(shortened(line, MAX_LINE_CHARS)))))}\n`;
}

/** Charts, bars, notes and folded detail are left out. */
function linesOf(block: Block): string[] {
  switch (block.type) {
    case "text":
    case "code":
      return [block.text];
    case "headlines":
      return block.items.map((item) => `${item.label}: ${item.text}${item.note ? ` (${item.note})` : ""}`);
    case "callout":
      return [block.aside ? `${block.title} (${block.aside})` : block.title, ...block.lines];
    case "terms":
      return block.items.map(({ term, lines }) => `- ${term}: ${lines.join(" ")}`);
    case "table":
      return tableLines(block);
    default:
      return [];
  }
}

/** Each row is its name and its main figure, and then its other cells under their columns' titles. */
function tableLines(table: Table): string[] {
  const { title, columns, rows } = withRowsCut(table, MAX_ROWS);
  const main = columns.length === 2 ? 1 : columns.findIndex(({ holds }) => holds === "main");
  const lines = rows.map(({ cells }) => {
    const texts = cells.map((cell) => ("text" in cell ? phraseText(cell) : ""));
    const others = columns.flatMap((column, index) =>
      index > 0 && index !== main && texts[index] ? [`${column.title} ${texts[index]}`] : [],
    );
    return `- ${texts[0]}${texts[main] ? `: ${texts[main]}` : ""}${others.map((each) => `; ${each}`).join("")}`;
  });
  return [`${title ?? columns[0]?.title}${columns[main] ? ` (${columns[main].title})` : ""}:`, ...lines];
}

function phraseText({ text, note }: Phrase): string {
  return shortened(text, MAX_CELL_CHARS) + (note ? ` (${shortened(note, MAX_CELL_CHARS)})` : "");
}
