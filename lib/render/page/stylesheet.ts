import { INK, TONES } from "./look.js";
import type { Page } from "./page.js";

const tones = Object.entries(TONES).map(([tone, { ink, wash }]) => `.${tone} { --ink: ${ink}; --wash: ${wash} }`);

const SCREEN = `
:root { color-scheme: light; --text: ${INK.text}; --quiet: ${INK.quiet}; --rule: ${INK.rule}; --accent: ${INK.accent} }
${tones.join("\n")}
* { box-sizing: border-box; margin: 0 }
body { background: #eef1f5; color: var(--text); overflow-wrap: anywhere; -webkit-text-size-adjust: 100%;
  font: 14px/1.5 Inter, system-ui, -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif }
main { max-width: 1040px; margin: 32px auto; padding: 44px 52px 32px; background: #fff;
  border-top: 5px solid var(--accent); box-shadow: 0 1px 4px #1b243022 }
header { display: grid; grid-template-columns: 1fr auto; gap: 2px 16px; margin-bottom: 24px }
.kind { color: var(--accent); font-weight: 600 }
h1 { grid-column: 1 / -1; font-size: 30px; line-height: 1.2; letter-spacing: -.02em }
.facts { grid-column: 1 / -1; margin-top: 4px; color: var(--quiet); font-size: 13px }
.badge { margin-left: 6px; padding: 3px 10px; border-radius: 12px; font-size: 12px; font-weight: 600; white-space: nowrap;
  color: var(--ink, var(--quiet)); background: var(--wash, ${INK.wash}) }
section { margin-top: 40px }
h2 { margin-bottom: 10px; font-size: 18px; letter-spacing: -.01em }
h3, caption, figcaption { font-size: 14px; font-weight: 600; text-align: left }
caption, figcaption { padding: 10px 0 4px }
.block { margin-top: 14px }
h2 + .block { margin-top: 0 }
p.block { max-width: 820px }
.note, small { color: var(--quiet); font-size: 12px; font-weight: 400 }
small { display: block }
.headlines { display: grid; grid-auto-flow: column; grid-auto-columns: 1fr; gap: 12px }
.headlines div { padding: 14px 16px; border: 1px solid var(--rule); border-radius: 6px }
.headlines dt { color: var(--quiet); font-size: 13px }
.headlines b { display: block; margin: 1px 0 3px; color: var(--ink); font-size: 23px; font-weight: 650; letter-spacing: -.02em }
.headlines div:first-child { color: #fff; background: var(--accent); border-color: var(--accent); --quiet: #dbe7f6 }
table { width: 100%; border-collapse: collapse; font-size: 13px }
th, td { padding: 7px 0 7px 16px; border-bottom: 1px solid var(--rule); vertical-align: top; text-align: left; color: var(--ink) }
tr > :first-child { padding-left: 0 }
th { color: var(--quiet); border-color: var(--quiet); font-size: 12px; font-weight: 500; vertical-align: bottom; overflow-wrap: normal }
td.text { min-width: 7.5em }
.figure, .main { text-align: right; font-variant-numeric: tabular-nums }
td.figure, td.main { width: 11%; white-space: nowrap }
td.main, .sum td { font-weight: 600 }
.sum td { border-top: 1px solid var(--quiet); background: ${INK.wash} }
tr:has(+ .sum) td { border-bottom-color: var(--quiet) }
td.bar { width: 22%; padding-top: 11px }
td.bar svg { display: block; width: 100%; height: 12px; border-radius: 2px }
.plot { display: grid; grid-template-columns: auto 1fr; gap: 4px 8px; margin-top: 10px; color: var(--quiet); font-size: 11px }
.plot svg { display: block; width: 100%; overflow: visible }
.y, .x { position: relative; white-space: nowrap }
.y span { position: relative; display: block; height: 0; max-width: min(190px, 26vw); text-align: right }
.y bdi { display: block; overflow: hidden; text-overflow: ellipsis; transform: translateY(-50%) }
.x { grid-column: 2; height: 16px }
.x span { position: absolute; transform: translateX(-50%) }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin-top: 8px; padding: 0; list-style: none; color: var(--quiet); font-size: 12px }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; outline: 1px solid #0001 }
.callout { padding: 12px 16px; border-radius: 6px; background: var(--wash, ${INK.wash}); font-size: 13px }
.callout h3 { display: flex; justify-content: space-between; gap: 16px; color: var(--ink) }
.callout h3 b { flex: none; color: ${TONES.good.ink}; font-weight: 600 }
.callout p, .callout details { margin-top: 4px }
code { font: .92em ui-monospace, Menlo, Consolas, monospace }
pre { margin-top: 8px; padding: 10px 12px; border: 1px solid var(--rule); border-radius: 4px; background: #fff;
  font: 12px/1.45 ui-monospace, Menlo, Consolas, monospace; white-space: pre-wrap }
.terms > div { display: grid; grid-template-columns: 170px 1fr; gap: 2px 20px; padding: 8px 0; border-top: 1px solid var(--rule); font-size: 13px }
.terms dt { font-weight: 600 }
.terms p + p { margin-top: 3px }
.signatures { display: grid; grid-template-columns: repeat(auto-fill, minmax(190px, 1fr)); gap: 0 24px }
.signatures p { margin-top: 44px; padding-top: 3px; border-top: 1px solid var(--text); font-size: 13px }
summary { cursor: pointer; color: var(--accent); font-size: 13px }
details.block + details.block { margin-top: 6px }
footer { margin-top: 40px; padding-top: 12px; border-top: 1px solid var(--rule); color: var(--quiet); font-size: 12px }
@media screen and (max-width: 1040px) { main { margin: 0; padding: 28px 24px } }`;

const PHONE = `
@media screen and (max-width: 860px) {
  main { padding: 20px 16px }
  header { grid-template-columns: 1fr }
  h1 { font-size: 24px }
  .badges { order: 1; margin: 8px 0 0 -6px }
  .headlines { grid-auto-flow: row; grid-template-columns: 1fr 1fr; gap: 8px }
  .headlines div { padding: 10px 12px }
  .headlines b { font-size: 18px }
  .terms > div { grid-template-columns: 1fr }
  .callout h3 { flex-direction: column; gap: 2px }
  .wide, .wide tbody, .wide caption { display: block }
  .wide thead, .wide th { display: block; padding: 0; border: 0 }
  .wide thead tr { padding: 6px 0; border: 0 }
  .wide th:not(:first-child, .main), .wide td:empty { display: none }
  .wide tbody tr:first-child { border-color: var(--quiet) }
  .wide tr { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 4px 10px; padding: 10px 0; border-top: 1px solid var(--rule) }
  .wide.by-four tr { grid-template-columns: repeat(4, minmax(0, 1fr)); column-gap: 6px }
  .wide tr.sum { margin: 0 -8px; padding: 10px 8px; background: ${INK.wash} }
  .wide td:nth-child(n) { width: auto; min-width: 0; padding: 0; border: 0; font-size: 12px; text-align: left; white-space: normal }
  .wide td::before { content: attr(data-title); display: block; color: var(--quiet); font-size: 11px; font-weight: 400 }
  .wide tr > :first-child { grid-area: 1 / 1 / 2 / -2 }
  .wide tr > .main { grid-area: 1 / -2; justify-self: end; white-space: nowrap }
  .wide tr > td:first-child, .wide tr > td.main { font-size: 14px; font-weight: 600 }
  .wide tr > td.main { text-align: right }
  .by-four tr > td:first-child { padding-right: 20px }
  .wide td.bar, .wide td.long { grid-column: 1 / -1 }
  .wide td:is(:first-child, .main, .bar, .long)::before { display: none }
}`;

const PRINT = `
@media print {
  body { background: none; print-color-adjust: exact; -webkit-print-color-adjust: exact }
  main { max-width: none; margin: 0; padding: 16px 0 0; box-shadow: none; zoom: .72 }
  section { margin-top: 28px }
  h2, caption, h2 + p { break-after: avoid }
  tr, figure, .callout, .headlines, .terms > div, .signatures p { break-inside: avoid }
  details { display: none }
}`;

export function stylesheet(paper: Page["paper"]): string {
  return `${SCREEN}${PHONE}${PRINT}\n@page { size: ${paper}; margin: 14mm }\n`;
}
