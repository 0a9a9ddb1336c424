import pdfmake from "pdfmake";
import fontFiles from "pdfmake/build/vfs_fonts.js";
import type { Content, CustomTableLayout, TableCell } from "pdfmake/interfaces.js";
import { present } from "../../core/collections.js";
import { shortened } from "../../core/words.js";
import { codeSpans, colorsOf, INK, issuerOf, pageTitle, TONES } from "./look.js";
import type { Block, Callout, Headline, Page, Section } from "./page.js";
import { isShort, pdfChart, pdfTable, quiet, SMALL } from "./pdf-figures.js";
import { CODE_POINT_NOTE, drawable, hasCodePoints } from "./pdf-text.js";

declare module "pdfmake" {
  /** The package's types describe its browser build, which has another way to add a file. */
  export const sharedVirtualfs: { writeFileSync(name: string, content: unknown, encoding: "base64"): void };
}

const PAPER = { letter: { size: "LETTER", width: 612 }, a4: { size: "A4", width: 595.28 } } as const;
const MARGIN = 42;
const FONT = { normal: "Roboto-Regular.ttf", bold: "Roboto-Medium.ttf" };

for (const file of Object.values(FONT)) pdfmake.sharedVirtualfs.writeFileSync(file, fontFiles[file], "base64");
pdfmake.setFonts({ Roboto: FONT });
pdfmake.setUrlAccessPolicy(() => false);
pdfmake.setLocalAccessPolicy(() => false);

/** The same page always gives the same bytes. */
export function renderPdf(page: Page): Promise<Uint8Array> {
  const paper = PAPER[page.paper];
  const width = paper.width - 2 * MARGIN;
  const content = [
    ...header(page),
    ...page.lead.map((each) => spaced(each, width)),
    ...page.sections.flatMap((each) => sectionOf(each, width)),
  ];
  const endnotes = present([page.footer, hasCodePoints(JSON.stringify(content)) && CODE_POINT_NOTE]);
  const running = [shortened(drawable(pageTitle(page)), 90), ...page.badges.map(({ text }) => text)].join(" · ");
  return pdfmake
    .createPdf({
      info: { title: pageTitle(page), creator: "gpuledger", creationDate: new Date(page.date) },
      language: "en",
      pageSize: paper.size,
      pageMargins: [MARGIN, MARGIN, MARGIN, MARGIN + 6],
      defaultStyle: { fontSize: 8.5, lineHeight: 1.12, color: INK.text },
      background: { canvas: [{ type: "rect", x: 0, y: 0, w: paper.width, h: 6, color: INK.accent }] },
      content: [...content, { stack: endnotes.map(quiet), margin: [0, 10, 0, 0] }],
      footer: (number, count) => ({
        columns: [
          { width: width - 60, stack: [quiet(running)] },
          { stack: [quiet(`Page ${number} of ${count}`)], alignment: "right" },
        ],
        margin: [MARGIN, 16, MARGIN, 0],
      }),
    })
    .getBuffer();
}

function header(page: Page): Content[] {
  const { badges, title, facts } = page;
  const pills = badges.flatMap(({ text, tone }) => {
    const { ink, wash } = colorsOf(tone, INK.quiet);
    return ["  ", { text: `\u00a0\u00a0${text}\u00a0\u00a0`, color: ink, background: wash }];
  });
  const issuer = { text: drawable(issuerOf(page)), color: INK.accent };
  return [
    { columns: [issuer, { width: 150, text: pills, alignment: "right" }], bold: true, fontSize: 9.5, lineHeight: 1 },
    { text: drawable(title), fontSize: 20, bold: true, margin: [0, 3, 0, 0] },
    { text: drawable(facts.join(" · ")), fontSize: 8, color: INK.quiet, margin: [0, 0, 0, 10] },
  ];
}

/** A heading stays with its opening words, and with the first figure when that is kept whole. */
function sectionOf({ title, blocks }: Section, width: number): Content[] {
  const heading: Content = { text: drawable(title), fontSize: 12, bold: true, margin: [0, 10, 0, 4] };
  const first = blocks.findIndex(({ type }) => type !== "text");
  const drawn = blocks.map((each) => spaced(each, width));
  const opening = drawn.splice(0, first + 1);
  return [{ stack: [heading, ...opening], unbreakable: isShort(blocks[first]) }, ...drawn];
}

function spaced(each: Block, width: number): Content {
  return each.type === "folded" ? [] : { stack: [block(each, width)], margin: [0, 0, 0, 7] };
}

function block(each: Exclude<Block, { type: "folded" }>, width: number): Content {
  switch (each.type) {
    case "text":
      return withCode(each.text);
    case "note":
      return quiet(each.text);
    case "code":
      return panel([code(each.text)], INK.wash, width);
    case "table":
      return pdfTable(each, width);
    case "chart":
      return pdfChart(each, width);
    case "callout":
      return { stack: [callout(each, width)], unbreakable: isShort(each) };
    case "headlines":
      return headlines(each.items, width);
    case "terms": {
      const body = each.items.map(({ term, lines }) => [{ text: drawable(term), bold: true }, lines.map(drawable)]);
      return { table: { widths: [92, width - 100], body }, layout: RULED, fontSize: 8 };
    }
    case "signatures":
      return signatures(each.parties, width);
  }
}

const RULED: CustomTableLayout = {
  vLineWidth: () => 0,
  hLineWidth: () => 0.5,
  hLineColor: () => INK.rule,
  paddingLeft: () => 0,
  paddingTop: () => 3,
};

function padded(padding: number): CustomTableLayout {
  const sides = { paddingLeft: () => padding, paddingRight: () => padding };
  return { ...sides, paddingTop: () => 6, paddingBottom: () => 5, hLineWidth: () => 0, vLineWidth: () => 0 };
}

function panel(stack: Content[], fillColor: string, width: number): Content {
  return { table: { widths: [width - 18], body: [[{ stack, fillColor }]] }, layout: padded(9) };
}

function code(text: string): Content {
  return { text: drawable(text), fontSize: 7.5, preserveLeadingSpaces: true, color: INK.accent, margin: [0, 2] };
}

function withCode(line: string): Content {
  const text = codeSpans(drawable(line)).map(({ text, isCode }) => ({ text, color: isCode ? INK.accent : INK.text }));
  return { text, marginTop: 1.5 };
}

function callout({ title, aside, lines, code: snippet, tone }: Callout, width: number): Content {
  const { ink, wash } = colorsOf(tone);
  const columns = [
    { width: width - 128, text: drawable(title), color: ink },
    { text: aside ?? "", alignment: "right" as const, color: TONES.good.ink },
  ];
  const stack = [
    { columns, bold: true },
    ...lines.map(withCode),
    ...(snippet ? [{ stack: [quiet(snippet.title)], marginTop: 4 }, code(snippet.text)] : []),
  ];
  return panel(stack, wash, width);
}

function headlines(items: readonly Headline[], width: number): Content {
  const cells = items.map(({ label, text, note, tone }, index): TableCell => {
    const [fillColor, ink, soft] =
      index === 0 ? [INK.accent, "#fff", "#dbe7f6"] : [INK.wash, colorsOf(tone).ink, INK.quiet];
    const figure = { text, fontSize: 14, bold: true, color: ink, margin: [0, 1] satisfies [number, number] };
    return { fillColor, color: soft, stack: [label, figure, { text: drawable(note ?? ""), fontSize: SMALL }] };
  });
  const gap = 6;
  const cellWidth = (width - gap * (items.length - 1)) / items.length - 18;
  const vLineWidth = (line: number): number => (line % items.length ? gap : 0);
  return {
    table: { widths: items.map(() => cellWidth), body: [cells] },
    layout: { ...padded(9), vLineWidth, vLineColor: () => "#fff" },
  };
}

function signatures(parties: readonly string[], width: number): Content {
  const [across, columnGap] = [4, 14];
  const each = (width - columnGap * (across - 1)) / across;
  const line: Content = { canvas: [{ type: "rect", x: 0, y: 20, w: each, h: 0.5, color: INK.text }], marginBottom: 2 };
  return Array.from({ length: Math.ceil(parties.length / across) }, (_, row) => ({
    columns: parties.slice(row * across, (row + 1) * across).map((party) => ({
      width: each,
      stack: [structuredClone(line), drawable(party), quiet("Name, signature and date")],
    })),
    columnGap,
    unbreakable: true,
  }));
}
