import { h } from "preact";
import { renderToString } from "preact-render-to-string";
import { printable } from "../core/input/text.js";
import { INK } from "./page/page.js";

/** Puts some sentences after a letter's first paragraph, which says where the month stands. */
export function withTextNotice(letter: string, sentences: readonly string[]): string {
  if (sentences.length === 0) return letter;
  const [first, ...rest] = letter.split("\n\n");
  return [first, sentences.map(printable).join("\n"), ...rest].join("\n\n");
}

/** Puts some sentences at the top of a mail's HTML. */
export function withHtmlNotice(html: string, sentences: readonly string[]): string {
  if (sentences.length === 0) return html;
  const box = `box-sizing:border-box;max-width:680px;margin:0 auto 16px;padding:10px 14px;background:${INK.wash}`;
  const style = `${box};font:14px/1.45 Helvetica,Arial,sans-serif;color:${INK.text};overflow-wrap:anywhere`;
  const notice = h(
    "div",
    { style },
    sentences.map((sentence) => h("div", null, printable(sentence))),
  );
  return html.replace(/<body[^>]*>/, (tag) => tag + renderToString(notice));
}
