// The lower steps of following a number down, which come from the hourly ledger.

import { amountOf } from "../../../core/money.js";
import { counted, formatNumber, formatRate } from "../../../core/words.js";
import { aboutLine, arithmetic, billTable, exactDollars, hoursCell } from "../../../render/arithmetic.js";
import { KIND_NAMES } from "../../../render/kinds.js";
import { receiptRows } from "../../../render/receipt-rows.js";
import { type Answer, useAnswer } from "../api.js";
import { longDay, minute, usd } from "../format.js";
import { Card, Stat } from "../parts/layout.js";
import { Empty, Loaded, Prose } from "../parts/states.js";
import { type Column, Named, Table } from "../parts/table.js";
import type { Selected } from "./explain-selection.js";

type Explained = Answer<"explain">;
type Subtotal = Explained["workloads"]["total"];

const LINES_SHOWN = "20";

const FIGURES: readonly Column<Subtotal>[] = [
  { title: "GPU-hours", isFigure: true, cell: hoursCell },
  {
    title: "Per GPU-hour",
    isFigure: true,
    isExtra: true,
    cell: (row) => (row.ratePerGpuHour === null ? "" : formatRate(row.ratePerGpuHour)),
  },
  { title: "Cost", isFigure: true, cell: ({ amount }) => usd(amount) },
];

interface LedgerProps {
  readonly selected: Selected;
  readonly charge: NonNullable<Answer<"trail">["charge"]>;
  /** The whole month's, as the summaries have it. */
  readonly cost: string;
  pathTo(more: Selected): string;
}

export function Ledger({ selected: { family: _, ...selected }, charge, cost, pathTo }: LedgerProps) {
  const asking = useAnswer("explain", {
    ...selected,
    deployment: charge.deployment,
    payer: charge.team,
    limit: LINES_SHOWN,
  });
  const isWholeRun = (selected.day ?? selected.hour ?? selected.pod ?? selected.node) === undefined;
  return (
    <Loaded asking={asking}>
      {({ amount, lineCount, receipt, periods, pods, workloads, lines, selection }) => {
        if (lineCount === 0) {
          return (
            <Empty title="Nothing was charged by the hour for this selection">
              Go back a step to see when it was, or what a monthly rule charged.
            </Empty>
          );
        }
        const isByHour = selection.day !== undefined;
        return (
          <>
            {!isWholeRun && (
              <div class="stats">
                <Stat label={`Charged to ${charge.team}`} value={usd(amount)}>
                  In {counted(lineCount, "hourly line")}. Shares that are worked out for the whole month are not in it.
                </Stat>
              </div>
            )}
            {receipt && <Receipt receipt={receipt} />}
            {receipt && amount !== cost && (
              <p class="quiet small">
                Its hourly lines come to {usd(amount)}. A statement is rounded to the cent, and the odd cents fall on
                some of the team's workloads.
              </p>
            )}
            {periods && !isWholeRun && (
              <Card title={isByHour ? "By hour" : "By day"}>
                <Table
                  label="Cost over time"
                  rows={periods.rows}
                  pathOf={({ period }) => pathTo(isByHour ? { hour: period } : { day: period })}
                  columns={[
                    {
                      title: isByHour ? "Hour" : "Day",
                      cell: ({ period }) => (isByHour ? minute(period) : longDay(period)),
                    },
                    ...FIGURES,
                  ]}
                />
              </Card>
            )}
            {selection.workload === undefined && selection.pod === undefined && workloads.rows.length > 0 && (
              <Card title="By workload">
                <Table
                  label="Cost by workload"
                  rows={workloads.rows}
                  pathOf={({ namespace, workload }) =>
                    namespace && workload ? pathTo({ namespace, workload }) : undefined
                  }
                  columns={[
                    {
                      title: "Workload",
                      cell: (row) => <Named name={row.workload ?? "Pods with no workload"} within={[row.namespace]} />,
                    },
                    ...FIGURES,
                  ]}
                />
                <Others others={workloads.others} />
              </Card>
            )}
            {pods && pods.rows.length > 1 && (
              <Card title="By pod">
                <Table
                  label="Cost by pod"
                  rows={pods.rows}
                  pathOf={({ pod }) => pathTo({ pod: pod ?? undefined })}
                  columns={[{ title: "Pod", cell: ({ pod }) => pod }, ...FIGURES]}
                />
                <Others others={pods.others} />
              </Card>
            )}
            {selection.hour !== undefined &&
              lines.map((line, index) => <Line key={index} line={line} place={index + 1} />)}
            {selection.hour !== undefined && lines.length < lineCount && (
              <p class="quiet">
                These are the {lines.length} costliest lines. Choose a workload or a pod to see others.
              </p>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Others({ others }: Pick<Explained["workloads"], "others">) {
  return (
    others && (
      <p class="quiet">
        {others.count === null ? "All others" : `${formatNumber(others.count)} more`}: {usd(others.amount)}
      </p>
    )
  );
}

function Receipt({ receipt }: { receipt: NonNullable<Explained["receipt"]> }) {
  const outcomes = receipt.outcomes.map((each) => ({ ...each, amount: amountOf(each.amount) }));
  return (
    <Card title={`Receipt for ${receipt.workload}`}>
      <dl class="steps">
        {receiptRows({ ...receipt, outcomes, total: amountOf(receipt.total) }).map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

function Line({ line, place }: { line: Explained["lines"][number]; place: number }) {
  const [header = [], ...rows] = billTable(line.billRows);
  return (
    <Card title={`${KIND_NAMES[line.kind]}: ${exactDollars(line.cost)}`}>
      <p class="quiet">
        <Prose text={aboutLine(line)} />
      </p>
      {rows.length > 0 && (
        <div class="unbroken">
          {" "}
          <Table
            label={`The bill rows of line ${place}`}
            rows={rows}
            columns={header.map((title, index) => ({
              title,
              isFigure: index > 1,
              cell: (row: string[]) => row[index],
            }))}
          />
        </div>
      )}
      <Steps steps={line.steps} />
    </Card>
  );
}

export function Steps({ steps }: Pick<Explained["lines"][number], "steps">) {
  return (
    <dl class="steps">
      {steps.map((step, index) => (
        <div key={index}>
          <dt>{step.name}</dt>
          <dd>
            {arithmetic(step)}
            <small>
              <Prose text={step.note ?? ""} />
            </small>
          </dd>
        </div>
      ))}
    </dl>
  );
}
