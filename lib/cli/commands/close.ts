import { type Command, InvalidArgumentError } from "commander";
import { oneLine } from "../../core/input/text.js";
import { CannotClose } from "../../pipeline/close/freeze.js";
import { renderTerminal } from "../../render/terminal.js";
import { statementJson } from "../../store/schemas/statement.js";
import { type CloseOptions, closeMonth, rehearseClose } from "../closing.js";
import { addMonthCommand } from "../open-month.js";
import { print } from "../print.js";

const MAX_REASON_CHARS = 400;

export function register(program: Command): void {
  addMonthCommand(program, "close", "freeze a month for good, and publish its statements")
    .option("--force <reason>", "close despite blocking findings; the statement shows the reason", reasonArgument)
    .option(
      "--by <name>",
      "who closes it, for the record (default: the user's login, or their AWS identity)",
      nameArgument,
    )
    .option("--dry-run", "say what a close would do, and write nothing")
    .action(async (options: CloseOptions & { readonly dryRun?: boolean }) => {
      const closing = options.dryRun
        ? rehearseClose(options)
        : closeMonth(options).then(({ run, summary }) => ({ ...run, summary }));
      const { statement, summary } = await closing.catch((error: unknown) => {
        if (options.json && error instanceof CannotClose) {
          print(options, { format: 1, month: options.month, obstacles: error.obstacles }, () => "");
        }
        throw error;
      });
      const result = { ...statementJson(statement), ...(options.dryRun && { dryRun: true }) };
      print(options, result, (style) => `${renderTerminal(statement, style)}\n${summary}`);
    });
}

const reasonArgument = recordedText("why", "Agreed with finance");
const nameArgument = recordedText("who", "controller@example.com");

function recordedText(what: string, example: string): (text: string) => string {
  return (text) => {
    const words = oneLine(text);
    // `--force --dry-run` would otherwise close the month for ever, with the next flag as its reason.
    if (words === "" || words.startsWith("--") || words.length > MAX_REASON_CHARS) {
      throw new InvalidArgumentError(`Say ${what}, in up to ${MAX_REASON_CHARS} characters, such as "${example}".`);
    }
    return words;
  };
}
