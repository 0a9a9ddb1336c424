import { hasHours, hoursFigure, otherHours } from "../../../core/devices.js";
import { formatNumber, formatPercent, formatRate } from "../../../core/words.js";
import { monthsOf, periodTitle } from "../../../domain/costs/period.js";
import { type Answer, downloadPath, useAnswer } from "../api.js";
import { change, dimensionLabel, usd, valueLabel } from "../format.js";
import { Bar } from "../parts/bars.js";
import { Badge, Card, Page, Pager, Stat, Unknown } from "../parts/layout.js";
import { Empty, Loaded, Notes } from "../parts/states.js";
import { COST, type Column, HOURS, Table, USED, utilizationCell } from "../parts/table.js";
import { TimelineChart } from "../parts/timeline.js";
import { ExploreControls } from "./explore-controls.js";
import { days, explainPath, flagsOf, pathInto, pathOf, TIMES, useView, type View } from "./explore-view.js";

type Costs = Answer<"explore">;
type Row = Costs["table"]["rows"][number];

export function Explore() {
  const view = useView();
  const asking = useAnswer("explore", { ...flagsOf(view), sort: view.sort, page: view.page });
  const csv = asking.answer && (
    <a class="button" href={downloadPath("costs.csv", flagsOf(view))}>
      Download CSV
    </a>
  );
  return (
    <Page title="Explore" about="Click a bar or a row to go into it. The address shares this view." controls={csv}>
      <ExploreControls view={view} shown={asking.answer?.period} />
      <Loaded asking={asking}>
        {(costs) => (
          <>
            <Totals {...costs} />
            <Notes notes={costs.notes} />
            {costs.table.count === 0 ? (
              <Empty title="No cost matches this view">Remove a filter, or choose another period.</Empty>
            ) : (
              <>
                <Card title={`Cost by ${costs.timeline.step}`}>
                  <TimelineChart
                    timeline={costs.timeline}
                    pathOfValue={(value) => pathInto(view, { [costs.timeline.dimension ?? ""]: value }, costs.period)}
                    pathOfStep={({ from, until }) => pathOf(view, days(from, until))}
                  />
                </Card>
                <div class="card">
                  <CostTable view={view} costs={costs} />
                  <Pager of={costs.table} what="rows" pathTo={(page) => pathOf(view, { page })} />
                </div>
              </>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Totals({ period, total, provisional, comparison, utilization, ...hours }: Costs) {
  const other = otherHours(hours);
  return (
    <div class="stats">
      <Stat label={periodTitle(period)} value={usd(total)}>
        <Badge tone={provisional ? "warning" : "good"}>{provisional ? "Provisional" : "Closed"}</Badge>
      </Stat>
      {comparison && (
        <Stat label={`Against ${periodTitle(comparison.period)}`} value={change(comparison.change)}>
          {change(comparison.volume)} from GPU-hours, {change(comparison.rate)} from rates, {change(comparison.rest)}{" "}
          from the rest
        </Stat>
      )}
      <Stat label="GPU-hours held" value={hoursFigure(hours)}>
        {hasHours(other) && `${hoursFigure(other)} more were paid for and not seen held`}
      </Stat>
      <Stat
        label="Utilization"
        value={utilization === null ? <Unknown>Not measured</Unknown> : formatPercent(utilization)}
      >
        Of the held hours that have a reading
      </Stat>
    </div>
  );
}

function CostTable({ view, costs }: { view: View; costs: Costs }) {
  const { by, table, comparison, period } = costs;
  const [firstMonth, ...otherMonths] = monthsOf(period);
  const now = view.sort ?? (by.some((each) => TIMES.includes(each)) ? undefined : "-cost");
  const sorted = (name: string, column: Column<Row>): Column<Row> => {
    const [first, second] = column.isFigure ? [`-${name}`, name] : [name, `-${name}`];
    const order = now === name ? "ascending" : now === `-${name}` ? "descending" : undefined;
    return { ...column, sort: { path: pathOf(view, { sort: now === first ? second : first }), now: order } };
  };
  const explained = (row: Row) => explainPath(view, row.key, otherMonths.length === 0 ? firstMonth : undefined);
  return (
    <Table
      label="Cost by the chosen groups"
      rows={table.rows}
      pathOf={({ key }) => pathInto(view, key, period)}
      columns={[
        ...by.map((dimension, place) =>
          sorted(dimension, {
            title: dimensionLabel(dimension),
            cell: ({ key }) => valueLabel(dimension, key[dimension]),
            foot: place === 0 && "Total",
          }),
        ),
        sorted("gpuHours", { ...HOURS, foot: HOURS.cell(costs) }),
        sorted("utilization", { ...USED, isExtra: true, foot: utilizationCell(costs) }),
        costs.showsTokens &&
          sorted("tokens", {
            ...{ title: "Tokens", isFigure: true, isExtra: true },
            cell: ({ tokens }) => tokens !== undefined && formatNumber(tokens),
          }),
        costs.showsTokens &&
          sorted("costPerMillionTokens", {
            ...{ title: "Per million", isFigure: true },
            cell: ({ costPerMillionTokens: price }) => price !== undefined && formatRate(price),
          }),
        !!comparison &&
          sorted("previous", {
            ...{ title: "Before", isFigure: true, isExtra: true, foot: usd(comparison.previous) },
            cell: ({ moved }) => usd(moved?.previous),
          }),
        sorted("cost", { ...COST, foot: usd(costs.total) }),
        !!comparison &&
          sorted("change", {
            ...{ title: "Change", isFigure: true, foot: change(comparison.change) },
            cell: ({ moved }) => moved && change(moved.change),
          }),
        {
          ...{ title: "Share", isFigure: true, isExtra: true },
          cell: ({ share, ofLargest }) => (
            <span class="beside">
              <Bar segments={[{ paint: "fill-held", share: ofLargest }]} />
              <span>{formatPercent(share)}</span>
            </span>
          ),
        },
        table.rows.some(explained) && {
          ...{ title: "Why", isFigure: true, isExtra: by.length > 1 || !!comparison },
          cell: (row) => {
            const path = explained(row);
            return path && <a href={path}>Explain</a>;
          },
        },
      ]}
    />
  );
}
