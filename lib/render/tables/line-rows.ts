// Writes tables that have a row for each ledger line. Most cells of a pod's row are the same in every hour, so they are
// worked out once for each series: the lines that differ in nothing but their times and figures.

import type { LedgerLine } from "../../domain/ledger/line.js";

/** Every text of a line but its outcome, which follows from its pod. */
export function seriesOf(line: LedgerLine): (string | null)[] {
  const { provider, account, region, cluster, pool, instanceType, purchaseOption, model, tokenKind, ownerSource } =
    line;
  const { sharing, namespace, queue, user, labels, controller, workload, team, detail, kind } = line;
  const { node, resourceId, podUid, pod } = line;
  return [
    provider,
    account,
    region,
    cluster,
    pool,
    instanceType,
    purchaseOption,
    model,
    tokenKind,
    ownerSource,
    sharing,
    namespace,
    queue,
    user,
    labels,
    controller,
    workload,
    team,
    detail,
    kind,
    node,
    resourceId,
    podUid,
    pod,
  ];
}

type Write<T> = (item: T) => string;

/** A plain function may read only what is the same throughout a series. Any other goes under `varying`. */
export type Cell<T> = Write<T> | { readonly varying: Write<T> };

/** Makes the function that writes the rows of one series, given any one of its items. */
export function rowWriter<T>(cells: readonly Cell<T>[], sample: T): Write<T> {
  const steps: { before: string; varying: Write<T> }[] = [];
  let steady: string[] = [];
  for (const cell of cells) {
    if (typeof cell === "function") {
      steady.push(cell(sample));
    } else {
      steps.push({ before: [...steady, ""].join(","), varying: cell.varying });
      steady = [""];
    }
  }
  const end = `${steady.join(",")}\r\n`;
  return (item) => {
    let row = "";
    for (const { before, varying } of steps) row += before + varying(item);
    return row + end;
  };
}
