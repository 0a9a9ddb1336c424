import { printable } from "../core/input/text.js";
import type { AlertChange } from "../domain/alerts/lifecycle.js";
import { alertLines } from "./alert-text.js";
import { wrap } from "./columns.js";
import type { TerminalStyle } from "./terminal.js";

const MARKS = { opened: ["red", "!"], reminder: ["yellow", "!"], resolved: ["green", "✓"] } as const;

/** A watch's changes as a person reads them in a terminal. Empty if there are none. */
export function renderAlerts(changes: readonly AlertChange[], { paint, width }: TerminalStyle): string {
  const painted = (look: "dim" | "bold", text: string) => wrap(text, width, "  ").map((line) => paint(look, line));
  const blocks = changes.map(({ state, alert }) => {
    const [color, mark] = MARKS[state];
    const heading = `${paint(color, `${mark} ${alert.kind} ${state}`)} ${paint("dim", `for ${printable(alert.team)}`)}`;
    if (state === "resolved") return [heading, ...painted("dim", `Was: ${alert.title}.`)];
    return [heading, ...painted("bold", `${alert.title}.`), ...alertLines(alert, width, "  ")];
  });
  return blocks.map((lines) => `${lines.join("\n")}\n`).join("\n");
}
