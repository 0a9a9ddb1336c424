import { hasHours, hoursInWords } from "../../../core/devices.js";
import { addDays, formatMonth } from "../../../core/time.js";
import { counted, formatPercent, signedPercent } from "../../../core/words.js";
import { screenPath } from "../../../render/portal-links.js";
import { type Answer, useAnswer } from "../api.js";
import { change, dimensionLabel, shortDay, usd } from "../format.js";
import { BudgetBar } from "../parts/bars.js";
import { Badge, Card, Page, Select, Stat, Unknown } from "../parts/layout.js";
import { Loaded, Notes } from "../parts/states.js";
import { COST, HOURS, Named, Table, USED } from "../parts/table.js";
import { useGoTo, useMe, useParameters } from "../place.js";
import { AlertsCard, FleetCard, SavingsCard, ToDo } from "./overview-cards.js";
import { CourseCard, FunnelCard } from "./overview-charts.js";

type Month = Answer<"overview">;

export function Overview() {
  const me = useMe();
  const goTo = useGoTo();
  const given = useParameters("month", "team");
  const asking = useAnswer("overview", given);
  const { team } = given;
  const isWhole = me.seesAll && team === undefined;
  const title =
    team ?? (me.seesAll ? (me.organization ?? "All teams") : me.teams.length === 1 ? me.teams[0] : "Your teams");
  const month = given.month ?? me.months[0];
  const controls = month && (
    <>
      {team !== undefined && (me.seesAll || me.teams.length > 1) && (
        <a class="button" href={screenPath("overview", { month: given.month })}>
          All teams
        </a>
      )}
      <Select
        label="Month"
        value={month}
        choices={me.months.map((each) => [each, formatMonth(each)])}
        onChange={(month) => goTo(screenPath("overview", { month, team }))}
      />
    </>
  );
  // Whoever runs the fleet comes for what is wrong now, and everyone else for the money.
  const isFleetFirst = isWhole && me.runsFleet && !me.closesMonths;
  const now = (
    <div class="columns">
      <AlertsCard team={team} />
      <SavingsCard team={team} />
    </div>
  );
  return (
    <Page title={title ?? "Overview"} about="GPU cost: net amortized, in US dollars, by UTC day" controls={controls}>
      {isWhole && me.closesMonths && <ToDo />}
      {isFleetFirst && <FleetCard />}
      {isFleetFirst && now}
      <Loaded asking={asking}>
        {(answer) => (
          <>
            <Headlines {...answer} />
            <Notes notes={answer.notes} />
            <div class="columns wide-first">
              <CourseCard {...answer} />
              {answer.isBillAlone ? <BillAloneCard {...answer} /> : <FunnelCard {...answer} />}
            </div>
            <div class="columns wide-first">
              {answer.team === null ? <TeamsCard {...answer} /> : <WorkloadsCard {...answer} />}
              <MoversCard {...answer} />
            </div>
          </>
        )}
      </Loaded>
      {!isFleetFirst && now}
    </Page>
  );
}

function Headlines({ month, team, whole, budgeted, comparison, isRunning, provisional, utilization, ...hours }: Month) {
  const outlook = budgeted.headingFor ?? budgeted.spent ?? 0;
  return (
    <div class="stats">
      <Stat
        label={`${formatMonth(month)}${isRunning ? " so far" : ""}`}
        value={<a href={screenPath("explain", { month, team })}>{usd(whole.cost)}</a>}
      >
        <Badge tone={provisional ? "warning" : "good"}>{provisional ? "Provisional" : "Closed"}</Badge>
      </Stat>
      {comparison ? (
        <Stat
          label={comparison.isCut ? "Against the same days" : "Against the month before"}
          value={
            comparison.share === null || comparison.share > 9
              ? change(comparison.change)
              : signedPercent(comparison.share)
          }
        >
          {comparison.isCut
            ? `${usd(comparison.cost)}, against ${usd(comparison.previous)} to ${shortDay(addDays(comparison.period.until, -1))}`
            : `It cost ${usd(comparison.previous)}`}
        </Stat>
      ) : (
        <Stat label="Against the month before" value={<Unknown />}>
          The month before has no days to compare.
        </Stat>
      )}
      {isRunning && (
        <Stat label="Forecast" value={whole.forecast === null ? <Unknown /> : usd(whole.forecast)}>
          {whole.forecast === null ? "Too little of the month is billed." : "At the pace of the last billed week"}
        </Stat>
      )}
      {budgeted.budget === null ? (
        <Stat label="Budget" value={<Unknown>None set</Unknown>} />
      ) : (
        <Stat
          label={whole.budget === null ? `Budgets of ${counted(budgeted.teams, "team")}` : "Budget"}
          value={`${formatPercent(budgeted.spent)} spent`}
          tone={(budgeted.spent ?? 0) > 1 ? "bad" : outlook > 1 ? "warning" : undefined}
        >
          Of {usd(budgeted.budget)}
          {budgeted.headingFor !== null && `, and heading for ${formatPercent(budgeted.headingFor)}`}
        </Stat>
      )}
      <Stat
        label="Utilization"
        value={utilization === null ? <Unknown>Not measured</Unknown> : formatPercent(utilization)}
      >
        {hasHours(hours) && `Of ${hoursInWords(hours)} held`}
      </Stat>
    </div>
  );
}

/** With no export, nothing is known to be held or busy, and the funnel would show that as none. */
function BillAloneCard({ month, team }: Month) {
  const where = team ? [`team=${team}`] : [];
  return (
    <Card title="Where the money goes">
      <p class="quiet">
        Only the bill is known. To see who held the GPUs and how busy they were, run the collector in each cluster.
      </p>
      <ul>
        {["cluster", "account", "instanceType", "purchaseOption", "kind", "day"].map((by) => (
          <li key={by}>
            <a href={screenPath("explore", { period: month, by, where })}>By {dimensionLabel(by).toLowerCase()}</a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function TeamsCard({ month, teams, budgeted, isRunning }: Month) {
  return (
    <Card
      title="Teams"
      aside={<a href={screenPath("explore", { period: month, by: "team" })}>Explore {counted(teams.count, "team")}</a>}
    >
      {budgeted.over > 0 && (
        <p class="warning">
          {counted(budgeted.over, "team")} {budgeted.over === 1 ? "is" : "are"} over budget
          {isRunning && ", or heading there"}
          {teams.pages > 1 && ", and listed first"}.
        </p>
      )}
      <Table
        label="Teams against their budgets"
        rows={teams.rows}
        pathOf={({ team }) => screenPath("overview", { month, team })}
        columns={[
          { title: "Team", cell: ({ team }) => team },
          { ...USED, isExtra: true },
          COST,
          isRunning && {
            title: "Forecast",
            isFigure: true,
            isExtra: true,
            cell: ({ forecast }) => (forecast === null ? <Unknown /> : usd(forecast)),
          },
          budgeted.teams > 0 && { title: "Budget spent", isFigure: true, cell: (row) => <BudgetBar {...row} /> },
        ]}
      />
    </Card>
  );
}

function WorkloadsCard({ month, team, workloads }: Month) {
  const all = screenPath("explore", { period: month, by: "workload", where: [`team=${team}`] });
  return (
    <Card title="Costliest workloads" aside={<a href={all}>Explore all</a>}>
      {workloads.count === 0 ? (
        <p class="quiet">No workload of this team was seen to hold a GPU in this month.</p>
      ) : (
        <Table
          label="The costliest workloads"
          rows={workloads.rows}
          pathOf={({ key: { namespace, workload } }) => screenPath("explain", { month, team, namespace, workload })}
          columns={[
            { title: "Workload", cell: ({ key }) => <Named name={key.workload} within={[key.namespace]} /> },
            HOURS,
            USED,
            COST,
          ]}
        />
      )}
    </Card>
  );
}

function MoversCard({ month, team, comparison }: Month) {
  const all = screenPath("explore", {
    period: month,
    by: "workload",
    compare: "previous",
    where: team ? [`team=${team}`] : [],
  });
  return (
    <Card title="What moved" aside={comparison && <a href={all}>Compare</a>}>
      {!comparison ? (
        <p class="quiet">This is not known, since the month before has no days to compare.</p>
      ) : (
        <>
          <p class="quiet">
            {change(comparison.change)} in all: {change(comparison.volume)} from GPU-hours, {change(comparison.rate)}{" "}
            from rates and {change(comparison.rest)} from the rest.
          </p>
          {comparison.movers.length > 0 && (
            <Table
              label="The workloads whose cost moved most"
              rows={comparison.movers}
              pathOf={({ team, namespace, workload, cost }) =>
                Number(cost) === 0 ? undefined : screenPath("explain", { month, team, namespace, family: workload })
              }
              columns={[
                { title: "Workload", cell: (row) => <Named name={row.workload} within={[row.team]} /> },
                { title: "Change", isFigure: true, cell: (row) => change(row.change) },
              ]}
            />
          )}
        </>
      )}
    </Card>
  );
}
