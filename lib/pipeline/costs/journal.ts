import { mapLimited } from "../../core/collections.js";
import type { Month } from "../../core/time.js";
import { listed } from "../../core/words.js";
import { monthPeriod } from "../../domain/costs/period.js";
import { monthsWithin } from "../../domain/costs/summaries.js";
import { deploymentName } from "../../domain/policy/fields.js";
import { isRunning } from "../../domain/statement/statement.js";
import type { JournalSource } from "../../render/tables/journal.js";
import type { StoredSummaries } from "./read.js";

/** Each deployment's month, with what tells its journal from the others'. */
export function journalSources(
  summaries: StoredSummaries,
  month: Month,
): Promise<(JournalSource & { name: string })[]> {
  return mapLimited(monthsWithin(summaries, monthPeriod(month)), 4, async ({ statement, policy, deployment, open }) => {
    // A store that has only its path for a name is known by its first account, or else its first cluster.
    const name =
      deploymentName.safeParse(deployment.name).data ?? statement.accounts[0]?.account ?? statement.pools[0]?.cluster;
    return {
      ...{ statement, policy, name: deployment.name },
      deployment: statement.deployment ?? (summaries.length > 1 ? name : undefined),
      toCome: isRunning(statement) ? await open(async ({ summary }) => summary.toCome) : null,
    };
  });
}

/** A month that closed with no hub has mailed its own statements and journal. */
export function wentOutAlone({ statement, policy }: Pick<JournalSource, "statement" | "policy">): boolean {
  return statement.status === "closed" && policy.hub === undefined;
}

/** A warning for a journal of several deployments, if it repeats any that finance has had. */
export function issuedBefore(sources: readonly (JournalSource & { name: string })[]): string | false {
  const names = sources.filter(wentOutAlone).map(({ name }) => name);
  return (
    names.length > 0 &&
    `It includes ${listed(names)}, whose own journal went out when that closed, maybe under another id. Do not post both.`
  );
}
