import { type ComponentChild, h } from "preact";
import { renderToString } from "preact-render-to-string";
import { at, present, total } from "../../core/collections.js";
import { codeSpans, INK, issuerOf, pageTitle } from "./look.js";
import type { Bar, Block, Callout, Cell, Chart, Page, Phrase, Swatch, Table } from "./page.js";
import { stylesheet } from "./stylesheet.js";

/** The page needs no script and nothing from the network, so the browser is told to allow neither. */
const CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/** A table with more columns than this is folded on a phone. */
const PHONE_COLUMNS = 3;
const LONG_CELL = 28;

/** One self-contained file. Every string goes in as a text node or an attribute's value, which the renderer escapes. */
export function renderHtml(page: Page): string {
  const head = [
    h("meta", { "http-equiv": "Content-Security-Policy", content: CONTENT_POLICY }),
    h("link", { rel: "icon", href: "data:," }),
    h("title", null, pageTitle(page)),
    h("style", { dangerouslySetInnerHTML: { __html: stylesheet(page.paper) } }),
  ];
  const main = [
    header(page),
    page.lead.map(block),
    page.sections.map(({ title, blocks }) => h("section", null, h("h2", null, title), blocks.map(block))),
    h("footer", null, page.footer),
  ];
  return htmlDocument(head, h("body", null, h("main", null, main)));
}

export function htmlDocument(head: ComponentChild, body: ComponentChild): string {
  const metas = [
    h("meta", { charset: "utf-8" }),
    h("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }),
  ];
  return `<!doctype html>\n${renderToString(h("html", { lang: "en" }, h("head", null, metas, head), body))}\n`;
}

function header(page: Page): ComponentChild {
  const { badges, title, facts } = page;
  const pills = badges.map(({ text, tone }) => h("span", { class: classes("badge", tone) }, text));
  return h("header", null, [
    h("p", { class: "kind" }, issuerOf(page)),
    h("p", { class: "badges" }, pills),
    h("h1", null, title),
    h("p", { class: "facts" }, facts.join(" · ")),
  ]);
}

function block(each: Block): ComponentChild {
  switch (each.type) {
    case "text":
      return h("p", { class: "block" }, withCode(each.text));
    case "note":
      return h("p", { class: "block note" }, each.text);
    case "code":
      return h("pre", { class: "block" }, each.text);
    case "table":
      return h("div", { class: "block" }, table(each), each.legend && legend(each.legend));
    case "folded":
      return h("details", { class: "block" }, h("summary", null, each.title), table(each.table));
    case "chart":
      return chart(each);
    case "callout":
      return callout(each);
    case "headlines": {
      const items = each.items.map(({ label, text, note, tone }) =>
        h("div", { class: tone }, h("dt", null, label), h("dd", null, h("b", null, text), small(note))),
      );
      return h("dl", { class: "block headlines" }, items);
    }
    case "terms": {
      const items = each.items.map(({ term, lines }) =>
        h("div", null, h("dt", null, term), h("dd", null, asParagraphs(lines))),
      );
      return h("dl", { class: "block terms" }, items);
    }
    case "signatures": {
      const lines = each.parties.map((party) => h("p", null, party, small("Name, signature and date")));
      return h("div", { class: "block signatures" }, lines);
    }
  }
}

function callout({ title, aside, lines, code, tone }: Callout): ComponentChild {
  return h("div", { class: classes("block callout", tone) }, [
    h("h3", null, h("span", null, withCode(title)), aside && h("b", null, aside)),
    asParagraphs(lines),
    code && h("details", null, h("summary", null, code.title), h("pre", null, code.text)),
  ]);
}

function table({ title, columns, rows }: Table): ComponentChild {
  const heads = columns.map((column) => h("th", { class: column.holds, scope: "col" }, column.title));
  const cell = (content: Cell, index: number): ComponentChild => {
    const column = at(columns, index);
    if ("segments" in content) return h("td", { class: "bar" }, bar(content));
    const style = classes(column.holds, content.tone, isLong(content, index) && "long");
    return h("td", { class: style, "data-title": column.title }, phrase(content));
  };
  const body = rows.map(({ cells, isSum }) => h("tr", { class: isSum ? "sum" : undefined }, cells.map(cell)));
  const folded = columns.filter(({ holds }, index) => index > 0 && holds !== "main" && holds !== "bar").length;
  const isWide = columns.length > PHONE_COLUMNS || rows.some(({ cells }) => cells.some(isLong));
  return h("table", { class: classes(isWide && "wide", folded % 4 === 0 && "by-four") }, [
    title && h("caption", null, title),
    h("thead", null, h("tr", null, heads)),
    h("tbody", null, body),
  ]);
}

function bar({ segments }: Bar): ComponentChild {
  const rectangles = segments.map(({ share, color, label }, index) => {
    const x = percent(total(segments.slice(0, index), (each) => each.share));
    return h("rect", { x, width: percent(share), height: "100%", fill: color }, h("title", null, label));
  });
  return h("svg", { role: "img", "aria-label": segments.map(({ label }) => label).join(", ") }, rectangles);
}

/** The marks stretch with the page while the labels, being HTML, keep their size: so a chart reads on a phone. */
function chart({ title, height, marks, xLabels, yLabels, ruled, legend: swatches }: Chart): ComponentChild {
  const rules = (ruled ? yLabels : []).map(({ at }) =>
    h("line", { x2: "100%", y1: percent(at), y2: percent(at), stroke: INK.rule }),
  );
  const rectangles = marks.map(({ x, y, width, height, color, label }) => {
    const place = { x: percent(x), y: percent(y), width: percent(width), height: percent(height) };
    return h("rect", { ...place, fill: color }, h("title", null, label));
  });
  const ys = yLabels.map(({ at, text }) => h("span", { style: { top: percent(at) } }, h("bdi", null, text)));
  const xs = xLabels.map(({ at, text }) => h("span", { style: { left: percent(at) } }, text));
  return h("figure", { class: "block" }, [
    h("figcaption", null, title),
    h("div", { class: "plot" }, [
      h("div", { class: "y", style: { height: `${height}px` } }, ys),
      h("svg", { height, role: "img", "aria-label": title }, rules, rectangles),
      h("div", { class: "x" }, xs),
    ]),
    legend(swatches),
  ]);
}

function legend(swatches: readonly Swatch[]): ComponentChild {
  const items = swatches.map(({ label, color }) => h("li", null, h("i", { style: { background: color } }), label));
  return h("ul", { class: "legend" }, items);
}

const isLong = (cell: Cell, index: number): boolean => index > 0 && "text" in cell && cell.text.length > LONG_CELL;
const phrase = ({ text, note }: Phrase): ComponentChild => [text, small(note)];
const small = (text: string | undefined): ComponentChild => text && h("small", null, text);
const asParagraphs = (lines: readonly string[]): ComponentChild => lines.map((line) => h("p", null, withCode(line)));
const withCode = (line: string): ComponentChild =>
  codeSpans(line).map(({ text, isCode }) => (isCode ? h("code", null, text) : text));
const percent = (share: number): string => `${Number((share * 100).toFixed(2))}%`;
const classes = (...names: (string | false | undefined)[]): string => present(names).join(" ");
