import type { Command } from "commander";
import { printable } from "../../core/input/text.js";
import { formatUsd } from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { formatNumber } from "../../core/words.js";
import { type Verification, verify } from "../../pipeline/inspect/verify.js";
import { manifestKey } from "../../store/layout.js";
import { addMonthCommand, openExistingStore, type StoredMonthOptions } from "../open-month.js";
import { print } from "../print.js";

const MAX_SHOWN = 50;

export function register(program: Command): void {
  addMonthCommand(program, "verify", "re-add a stored month, and check every file's hash").action(
    async (options: StoredMonthOptions) => {
      const verification = await verify(await openExistingStore(options), options.month);
      print(options, verification, () => (verification.ok ? passed(verification) : failed(verification)));
      if (!verification.ok) process.exitCode = 1;
    },
  );
}

function passed({ month, status, total, lines, files, restated }: Verification): string {
  return [
    `${formatMonth(month)} (${status}) is intact.`,
    `  ${formatNumber(lines)} ledger lines add up to ${formatUsd(total ?? 0n)}, and to each team's charge by kind.`,
    `  ${files} files match their hashes, and the manifest lists each ledger file once.`,
    ...(restated ? ["  The same holds for its latest restatement."] : []),
  ].join("\n");
}

function failed({ month, status, problems }: Verification): string {
  const more = problems.length - MAX_SHOWN;
  const isDamaged = status !== null && problems.some(({ code }) => code !== "close-unfinished");
  const mend =
    status === "closed"
      ? "A document under statements/ can instead be deleted, and `gpuledger close` writes it again."
      : `Or delete ${manifestKey(month)} and reconcile the month again.`;
  return [
    `${formatMonth(month)} does not verify.`,
    ...problems.slice(0, MAX_SHOWN).map(({ message }) => `  ${printable(message)}`),
    ...(more > 0 ? [`  And ${more} more, which --json lists.`] : []),
    ...(isDamaged ? ["Restore these from a backup, or from the bucket's earlier versions.", mend] : []),
  ].join("\n");
}
