import { type Command, InvalidArgumentError } from "commander";
import { oneLine } from "../../core/input/text.js";
import { CannotClose } from "../../pipeline/close/freeze.js";
import { renderTerminal } from "../../render/terminal.js";
import { statementJson } from "../../store/schemas/statement.js";
import { type CloseOptions, closeMonth } from "../closing.js";
import { addMonthCommand } from "../open-month.js";
import { print } from "../print.js";

const MAX_REASON_CHARS = 400;

export function register(program: Command): void {
  addMonthCommand(program, "close", "freeze a month for good, and publish its statements")
    .option("--force <reason>", "close despite blocking findings; the statement shows the reason", reasonArgument)
    .action(async (options: CloseOptions) => {
      const { run, summary } = await closeMonth(options).catch((error: unknown) => {
        if (options.json && error instanceof CannotClose) {
          print(options, { format: 1, month: options.month, obstacles: error.obstacles }, () => "");
        }
        throw error;
      });
      print(options, statementJson(run.statement), (style) => `${renderTerminal(run.statement, style)}\n${summary}`);
    });
}

function reasonArgument(text: string): string {
  const reason = oneLine(text);
  // `--force --json` would otherwise close the month for ever, with the next flag as its reason.
  if (reason === "" || reason.startsWith("--") || reason.length > MAX_REASON_CHARS) {
    throw new InvalidArgumentError(`Say why, in up to ${MAX_REASON_CHARS} characters, such as "Agreed with finance".`);
  }
  return reason;
}
