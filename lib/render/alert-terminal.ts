import { printable } from "../core/input/text.js";
import type { AlertChange } from "../domain/alerts/lifecycle.js";
import { alertLines } from "./alert-text.js";
import { wrap } from "./columns.js";
import type { TerminalStyle } from "./terminal.js";

const MARKS = { opened: ["red", "!"], reminder: ["yellow", "!"], resolved: ["green", "✓"] } as const;

/** A watch's changes as a person reads them in a terminal. Empty if there are none. */
export function renderAlerts(changes: readonly AlertChange[], { paint, width }: TerminalStyle): string {
  const blocks = changes.map(({ state, alert }) => {
    const [color, mark] = MARKS[state];
    return [
      `${paint(color, `${mark} ${alert.kind} ${state}`)} ${paint("dim", `for ${printable(alert.team)}`)}`,
      ...wrap(`${state === "resolved" ? "Was: " : ""}${alert.title}.`, width, "  ").map((line) =>
        paint(state === "resolved" ? "dim" : "bold", line),
      ),
      ...(state === "resolved" ? [] : alertLines(alert, width, "  ")),
    ];
  });
  return blocks.map((lines) => `${lines.join("\n")}\n`).join("\n");
}
