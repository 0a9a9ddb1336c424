import type { CanvasElement, Content, CustomTableLayout, TableCell } from "pdfmake/interfaces.js";
import { at, present, total } from "../../core/collections.js";
import { shortened } from "../../core/words.js";
import { INK, TONES } from "./look.js";
import type { Bar, Block, Cell, Chart, Swatch, Table } from "./page.js";
import { drawable } from "./pdf-text.js";

/** Lengths are in points. */
export const SMALL = 7;
const TABLE_TEXT = 8;
const GUTTER = 8;
const BAR_WIDTH = 105;
const POINTS_A_PIXEL = 0.62;
const FIGURE_WIDTH = 62;
const PAGE_LINES = 45;
const MAX_AXIS_LABEL = 30;

export function quiet(text: string): Content {
  return { text: drawable(text), fontSize: SMALL, color: INK.quiet, bold: false };
}

/** Whether to keep a block on one page. In doubt it says no, as pdfmake drops the part that does not fit. */
export function isShort(block: Block | undefined): boolean {
  if (block?.type === "chart") return true;
  if (block?.type !== "table") return drawable(JSON.stringify(block ?? "")).length < 1500;
  return block.rows.length <= 12 && total(block.rows, linesOf) < PAGE_LINES;
}

/** The most lines that a row can take, in a narrow column. */
function linesOf({ cells }: Table["rows"][number]): number {
  const lengths = cells.map((cell) => ("text" in cell ? drawable(cell.text + (cell.note ?? "")).length : 0));
  return 1 + Math.max(...lengths) / 25;
}

function caption(title: string): Content {
  return { text: drawable(title), bold: true, margin: [0, 4, 0, 3] };
}

export function pdfTable(table: Table, width: number): Content {
  const { title, columns, rows, legend } = table;
  const alignment = (index: number): "left" | "right" =>
    ["figure", "main"].includes(at(columns, index).holds) ? "right" : "left";
  const heads = columns.map(({ title }, index): TableCell => ({ stack: [quiet(title)], alignment: alignment(index) }));
  const body = rows.map(({ cells, isSum }) =>
    cells.map((cell, index): TableCell => {
      if ("segments" in cell) return { canvas: barOf(cell) };
      const text = { text: drawable(cell.text), color: cell.tone && TONES[cell.tone].ink };
      return {
        stack: present([text, cell.note ? quiet(cell.note) : undefined]),
        alignment: alignment(index),
        bold: isSum || at(columns, index).holds === "main",
      };
    }),
  );
  const isStrong = (line: number): boolean => line === 1 || rows[line - 2]?.isSum || rows[line - 1]?.isSum || false;
  const layout: CustomTableLayout = {
    vLineWidth: () => 0,
    hLineWidth: (line) => (line === 0 ? 0 : 0.5),
    hLineColor: (line) => (isStrong(line) ? INK.quiet : INK.rule),
    fillColor: (row) => (rows[row - 1]?.isSum ? INK.wash : null),
    paddingLeft: (column) => (column === 0 ? 0 : GUTTER),
    paddingRight: () => 0,
    paddingTop: () => 3,
    paddingBottom: () => 2,
  };
  const dontBreakRows = rows.every((row) => linesOf(row) < PAGE_LINES);
  const grid = { headerRows: 1, dontBreakRows, widths: widthsOf(table, width), body: [heads, ...body] };
  return {
    stack: present<Content>([
      title !== undefined && caption(title),
      { table: grid, layout, fontSize: TABLE_TEXT },
      legend && legendOf(legend),
    ]),
    unbreakable: isShort(table),
  };
}

/** Left to itself, pdfmake widens a table past the page to fit a long name. With fixed widths it breaks the name. */
function widthsOf({ columns, rows }: Table, width: number): number[] {
  const lengthOf = (cell: Cell): number =>
    "text" in cell ? Math.max(drawable(cell.text).length, drawable(cell.note ?? "").length * 0.85) : 0;
  const wanted = columns.map(({ title, holds }, index) => {
    const longestWord = Math.max(...title.split(" ").map((word) => word.length * 0.85));
    const longest = rows.reduce((most, { cells }) => Math.max(most, lengthOf(at(cells, index))), longestWord);
    const size = holds === "bar" ? BAR_WIDTH : Math.min(longest, 60) * TABLE_TEXT * 0.57 + 2;
    return { isText: holds === "text", size };
  });
  const room = width - GUTTER * (columns.length - 1);
  const spare = room - total(wanted, ({ size }) => size);
  if (spare >= 0) {
    // Figures take one width where there is room, so that those of neighbouring tables line up.
    const wider = wanted.map(({ isText, size }) =>
      isText ? 0 : Math.min(spare / columns.length, Math.max(0, FIGURE_WIDTH - size)),
    );
    const forEachText = (spare - total(wider, (each) => each)) / wanted.filter(({ isText }) => isText).length;
    return wanted.map(({ isText, size }, index) => size + (isText ? forEachText : at(wider, index)));
  }
  const forText = total(wanted, ({ isText, size }) => (isText ? size : 0));
  const shrink = Math.max(0.25, 1 + spare / forText);
  const sizes = wanted.map(({ isText, size }) => (isText ? size * shrink : size));
  return sizes.map((size) => (size * room) / total(sizes, (each) => each));
}

function barOf({ segments }: Bar): CanvasElement[] {
  return segments.map(({ share, color }, index) => {
    const x = total(segments.slice(0, index), (each) => each.share) * BAR_WIDTH;
    return { type: "rect", x, y: 1.5, w: share * BAR_WIDTH, h: 7, color };
  });
}

export function pdfChart(chart: Chart, pageWidth: number): Content {
  const { title, marks, xLabels, ruled, legend } = chart;
  const yLabels = chart.yLabels.map((label) => ({ ...label, text: shortened(drawable(label.text), MAX_AXIS_LABEL) }));
  const left = Math.max(...yLabels.map(({ text }) => text.length)) * SMALL * 0.56 + GUTTER;
  const [width, height] = [pageWidth - left, chart.height * POINTS_A_PIXEL];
  const label = (text: string, x: number, y: number, room: number, alignment: "right" | "center"): Content => ({
    columns: [{ width: room, stack: [quiet(text)], alignment }],
    relativePosition: { x, y },
  });
  const rules = (ruled ? yLabels : []).map(({ at }): CanvasElement => {
    return { type: "rect", x: left, y: at * height, w: width, h: 0.4, color: INK.rule };
  });
  const rectangles = marks.map(({ x, y, color, ...size }): CanvasElement => {
    return { type: "rect", x: left + x * width, y: y * height, w: size.width * width, h: size.height * height, color };
  });
  return {
    unbreakable: true,
    stack: [
      { stack: [caption(title)], margin: [0, 0, 0, 5] },
      ...yLabels.map(({ at, text }) => label(text, 0, at * height - SMALL * 0.6, left - 4, "right")),
      ...xLabels.map(({ at, text }) => label(text, left + at * width - 20, height + 3, 40, "center")),
      { canvas: [...rules, ...rectangles], margin: [0, 0, 0, 12] },
      legendOf(legend),
    ],
  };
}

function legendOf(swatches: readonly Swatch[]): Content {
  const text = swatches.flatMap(({ label, color }) => [
    { text: "■", color },
    `\u00a0${shortened(drawable(label), MAX_AXIS_LABEL).replaceAll(" ", "\u00a0")}      `,
  ]);
  return { text, fontSize: SMALL, color: INK.quiet, lineHeight: 1, margin: [0, 5, 0, 0] };
}
