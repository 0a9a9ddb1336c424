// Follows a number down: team, workload, run, day, hour and bill row.

import { hasHours, hoursFigure } from "../../../core/devices.js";
import { formatMonth } from "../../../core/time.js";
import { counted, formatPercent } from "../../../core/words.js";
import { KIND_MEANINGS, KIND_NAMES } from "../../../render/kinds.js";
import { screenPath } from "../../../render/portal-links.js";
import { type Answer, useAnswer } from "../api.js";
import { isZero, longDay, minute, usd, valueLabel } from "../format.js";
import { Badge, Card, Page, Pager, Select, Stat, Unknown } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { COST, HOURS, Named, Table, USED } from "../parts/table.js";
import { useGoTo, useMe, useParameters } from "../place.js";
import { Ledger, Steps } from "./explain-ledger.js";
import { NARROWINGS, type Selected } from "./explain-selection.js";

type Trail = Answer<"trail">;
type Charge = NonNullable<Trail["charge"]>;
type PathTo = (more: Selected) => string;

export function Explain() {
  const { months } = useMe();
  const goTo = useGoTo();
  const { page, ...given } = useParameters("month", "page", ...NARROWINGS.flat());
  const { day, hour, pod, node, ...upper } = given;
  const asking = useAnswer("trail", { ...upper, page });
  const month = given.month ?? months[0];
  const pathTo: PathTo = (more) => screenPath("explain", { ...given, month, ...more });
  const controls = month && (
    <Select
      label="Month"
      value={month}
      choices={months.map((each) => [each, formatMonth(each)])}
      onChange={(month) => goTo(screenPath("explain", { ...upper, month }))}
    />
  );
  const isInLedger = (day ?? hour ?? pod ?? node) !== undefined;
  return (
    <Page title="Explain" about="Follow a charge down to the hour and the bill row behind it." controls={controls}>
      {month && <Crumbs selected={{ ...given, month }} />}
      <Loaded asking={asking}>
        {(trail) => {
          const { charge, payers } = trail;
          if (!charge && payers.count === 0) return <Empty title="No cost in this month matches this selection" />;
          if (!charge) return <Payers {...{ trail, payers, pathTo }} isOneTeam={given.team !== undefined} />;
          const ledger = (
            <Ledger selected={{ ...given, month: trail.month }} charge={charge} cost={trail.cost} pathTo={pathTo} />
          );
          if (isInLedger) return !asking.isLoading && ledger;
          return (
            <>
              <Amount {...trail} />
              {given.workload !== undefined && !asking.isLoading && ledger}
              {charge.kinds.length > 0 && <Kinds charge={charge} pathTo={given.kind ? undefined : pathTo} />}
              {charge.workloads.count > 0 && (
                <Workloads charge={charge} pathTo={pathTo} areRuns={given.family !== undefined} />
              )}
              {charge.days.length > 0 && !charge.kinds.some(({ hourly }) => isZero(hourly)) && (
                <Card title="By day">
                  <Table
                    label="Cost by day"
                    rows={charge.days}
                    pathOf={({ day }) => pathTo({ day })}
                    columns={[{ title: "Day", cell: ({ day }) => longDay(day) }, HOURS, USED, COST]}
                  />
                </Card>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Crumbs({ selected }: { selected: Selected & { month: string } }) {
  const crumbs = [{ label: formatMonth(selected.month), to: { month: selected.month } }];
  for (const names of NARROWINGS) {
    const set = names.flatMap((name) => (selected[name] === undefined ? [] : [[name, selected[name]] as const]));
    const labels = set.map(([name, value]) => crumbLabel(name, value));
    const to = { month: selected.month, ...crumbs.at(-1)?.to, ...Object.fromEntries(set) };
    if (set.length > 0) crumbs.push({ label: [...new Set(labels)].join(" · "), to });
  }
  return (
    <nav class="crumbs" aria-label="The steps so far">
      {crumbs.map(({ label, to }, index) => (
        <a key={index} href={screenPath("explain", to)} aria-current={index === crumbs.length - 1 ? "step" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

function crumbLabel(name: string, value: string): string {
  if (name === "hour") return minute(value);
  return ["cluster", "pool", "namespace", "node", "pod"].includes(name) ? `${name} ${value}` : valueLabel(name, value);
}

function Amount({ cost, utilization, charge, ...hours }: Trail) {
  return (
    <div class="stats">
      <Stat label={charge ? `Charged to ${charge.team}` : "Cost"} value={usd(cost)}>
        {charge && (
          <Badge tone={charge.status === "closed" ? "good" : "warning"}>
            {charge.status === "closed" ? "Closed" : "Provisional"}
          </Badge>
        )}
      </Stat>
      {hasHours(hours) && <Stat label="GPU-hours held" value={hoursFigure(hours)} />}
      {hasHours(hours) && (
        <Stat
          label="Utilization"
          value={utilization === null ? <Unknown>Not measured</Unknown> : formatPercent(utilization)}
        />
      )}
    </div>
  );
}

function Payers(props: { trail: Trail; payers: NonNullable<Trail["payers"]>; pathTo: PathTo; isOneTeam: boolean }) {
  const { trail, payers, pathTo, isOneTeam } = props;
  const several = trail.hasSeveralDeployments;
  return (
    <>
      <Amount {...trail} />
      <Card title="Whose charge?">
        <Table
          label="Cost by team"
          rows={payers.rows}
          pathOf={({ team, deployment }) =>
            pathTo({ [isOneTeam ? "payer" : "team"]: team, ...(several && deployment && { deployment }) })
          }
          columns={[
            { title: "Team", cell: (row) => <Named name={row.team} within={[several && row.deployment]} /> },
            HOURS,
            USED,
            COST,
          ]}
        />
        <Pager of={payers} what="teams" pathTo={(page) => pathTo({ page })} />
      </Card>
    </>
  );
}

function Kinds({ charge: { kinds }, pathTo }: { charge: Charge; pathTo: PathTo | undefined }) {
  const rules = kinds.flatMap((each) => each.rules);
  return (
    <Card title="What it is made of">
      <Table
        label="Cost by kind"
        rows={kinds}
        pathOf={({ kind, hourly }) => (isZero(hourly) ? undefined : pathTo?.({ kind }))}
        columns={[
          { title: "Kind", cell: ({ kind }) => <Named name={KIND_NAMES[kind]} within={[KIND_MEANINGS[kind]]} /> },
          rules.length > 0 && {
            title: "Of it, hourly lines",
            isFigure: true,
            isExtra: true,
            cell: ({ hourly }) => !isZero(hourly) && usd(hourly),
          },
          { title: "Cost", isFigure: true, cell: ({ amount }) => usd(amount) },
        ]}
      />
      {rules.length > 0 && (
        <>
          <h3>Worked out once for the whole month</h3>
          <Steps steps={rules.map(({ step }) => step)} />
        </>
      )}
    </Card>
  );
}

function Workloads({ charge: { workloads }, pathTo, areRuns }: { charge: Charge; pathTo: PathTo; areRuns: boolean }) {
  return (
    <Card title={areRuns ? "Runs" : "Workloads"}>
      <Table
        label={areRuns ? "Cost by run" : "Cost by workload"}
        rows={workloads.rows}
        pathOf={({ cluster, namespace, name, runs }) =>
          pathTo({
            cluster: cluster ?? undefined,
            namespace: namespace ?? undefined,
            [runs > 1 ? "family" : "workload"]: name,
          })
        }
        columns={[
          {
            title: areRuns ? "Run" : "Workload",
            cell: (row) => (
              <Named name={row.name} within={[row.cluster, row.namespace, row.runs > 1 && counted(row.runs, "run")]} />
            ),
          },
          ...[HOURS, USED, COST],
        ]}
      />
      <Pager of={workloads} what={areRuns ? "runs" : "workloads"} pathTo={(page) => pathTo({ page })} />
    </Card>
  );
}
