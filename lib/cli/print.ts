import type { CommonOptions } from "../adapters/command-line.js";
import { jsonWithAmounts } from "../core/money.js";
import { type TerminalStyle, terminalStyle } from "../render/terminal.js";

/** Prints a command's result: as JSON under `--json`, else as a person reads it. */
export function print({ json }: CommonOptions, result: unknown, render: (style: TerminalStyle) => string): void {
  process.stdout.write(`${json ? jsonWithAmounts(result) : render(terminalStyle(process.stdout)).trimEnd()}\n`);
}
