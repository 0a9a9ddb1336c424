// The points of a self-test, in order, and how checks become them.

import type { Check } from "../../checks/check.js";
import { oneLine } from "../../core/input/text.js";

const AFTER_REPORT = "It needs rows of the real report, which AWS first delivers within a day.";
const AFTER_RUN = "It needs the sample month to close.";
const AFTER_FILE = "It needs the known file to give its total.";

/** Each with why nothing may have been found out about it. One with no such reason is then left out. */
const POINTS = {
  export: "",
  queries: "",
  tables: "",
  "known-file": "",
  "query-reuse": AFTER_FILE,
  "changed-file": AFTER_FILE,
  store: "",
  run: AFTER_FILE,
  statement: AFTER_RUN,
  "ledger-table": AFTER_RUN,
  watch: "",
  "watch-metric": "It needs the watch to run.",
  alarm: "",
  alarms: "",
  schedules: "",
  subscriptions: "",
  mail: "Nothing was sent. Add --mail to send each address a marked message.",
  "cost-explorer": "",
  "capacity-blocks": "It needs the probe of the queries to run.",
  "training-plans": "",
  lambda: "",
  "lake-formation": "",
  collectors: "",
  "report-columns": AFTER_REPORT,
  "aws-cost": AFTER_REPORT,
  "tie-out": "It needs rows of the real report, and Cost Explorer's figure for the same month.",
  "block-hours": AFTER_REPORT,
  invoices: AFTER_REPORT,
};

const STATUSES = { problem: "failed", warning: "not-yet-provable", ok: "proved" } as const;

export interface Point {
  readonly point: string;
  readonly status: (typeof STATUSES)[Check["status"]];
  readonly message: string;
  readonly mend: string | null;
}

/** A point stands as the worst of its checks. */
export function pointsOf(checks: readonly Check[]): Point[] {
  return Object.entries(POINTS).flatMap(([point, unprovable]): Point[] => {
    const own = checks.filter(({ code }) => code === point);
    const worst = (["problem", "warning", "ok"] as const).find((status) => own.some((each) => each.status === status));
    if (!worst) return unprovable ? [{ point, status: STATUSES.warning, message: unprovable, mend: null }] : [];
    const told = own.filter(({ status }) => status === worst);
    const joined = (texts: (string | null)[]): string => oneLine([...new Set(texts)].join(" "));
    const mend = joined(told.map((each) => each.mend)) || null;
    return [{ point, status: STATUSES[worst], message: joined(told.map((each) => each.message)), mend }];
  });
}
