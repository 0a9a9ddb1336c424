// What an auditor is given for a close: what went in, what came out, and who closed it.

import { hashOf, sha256 } from "../../core/hash.js";
import { jsonWithAmounts } from "../../core/money.js";
import { formatTime } from "../../core/time.js";
import { referenceOf } from "../../domain/statement/dispute.js";
import { exchangeRate } from "../../domain/statement/exchange.js";
import type { FileRef } from "../../store/files.js";
import { runKeyBeside } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";
import { statementJson } from "../../store/schemas/statement.js";
import { rulesVersion } from "./month-view.js";
import { hashesOf } from "./published.js";

/** A closed month's evidence file, which lists all its other documents. Fields may only be added. */
export async function evidenceOf(store: ObjectStore, run: Run, documents: readonly FileRef[]): Promise<string> {
  const { month, policy, days } = run;
  const { deployment, closed, total, tieOut, bridge, findings } = statementJson(run.statement);
  const evidence = {
    ...{ format: 1, month, deployment, closed, version: run.version, total, tieOut, bridge, findings },
    exchange: exchangeRate(policy, month) ?? null,
    policy: {
      rulesVersion: rulesVersion(policy),
      sha256: sha256(policy.source),
      source: policy.source,
      values: policy.values,
    },
    inputs: {
      billVersion: run.billVersion,
      units: hashOf(run.units),
      disputes: run.disputes?.map((each) => ({
        ...{ reference: referenceOf(each), ...each },
        acceptedAt: formatTime(each.acceptedAt),
      })),
      days: days.map(({ day, slice, related, exports }) => ({ day, bill: slice, related, exports })),
    },
    run: (await hashesOf(store, [runKeyBeside(run.transfers.key)]))[0],
    ledger: [...days.map(({ ledger }) => ledger), run.transfers],
    documents,
  };
  return `${jsonWithAmounts(evidence)}\n`;
}
