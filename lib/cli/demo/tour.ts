import { isNeuronType } from "../../core/catalog.js";
import { formatUsd, sumBy } from "../../core/money.js";
import { DAY, formatMinute, formatMonth, formatTime } from "../../core/time.js";
import { counted } from "../../core/words.js";
import type { Review } from "../../domain/advice/review.js";
import { command } from "../../domain/advice/snippets.js";
import type { AlertChange } from "../../domain/alerts/lifecycle.js";
import type { PeriodStatement } from "../../domain/costs/period-statement.js";
import type { Statement } from "../../domain/statement/statement.js";
import { renderAlerts } from "../../render/alert-terminal.js";
import { paragraphs, wrap } from "../../render/columns.js";
import { renderTerminal, type TerminalStyle } from "../../render/terminal.js";
import { OUTBOX_PREFIX } from "../../store/layout.js";
import { FAILED_RUN, IDLE_NOTEBOOK, QUARTER, WATCHED_AT } from "./fleet.js";
import type { DemoInputs } from "./inputs.js";

const ADVICE_SHOWN = 4;
const AMOUNT_WIDTH = 12;

/** What the demo's run gave. */
export interface Tour {
  readonly statement: Statement;
  readonly quarter: PeriodStatement;
  readonly quarterPage: string;
  readonly alerts: readonly AlertChange[];
  readonly review: Review;
  readonly inputs: DemoInputs;
  readonly store: string;
  readonly page: string;
  readonly isRerun: boolean;
  /** The words that start the command line. */
  readonly program: readonly string[];
}

export function renderTour(tour: Tour, style: TerminalStyle): string {
  return paragraphs([
    wrap("A made-up company with two clusters, run through the real pipeline.", style.width),
    [renderTerminal(tour.statement, style).trimEnd()],
    includedSection(tour, style),
    quarterSection(tour, style),
    alertsSection(tour, style),
    savingsSection(tour, style),
    nextStepsSection(tour, style),
    endingSection(tour, style),
  ]);
}

function includedSection({ statement: { pools, costs } }: Tour, { width }: TerminalStyle): string[] {
  const trainium = sumBy(pools, ({ instanceTypes, cost }) => (instanceTypes.some(isNeuronType) ? cost : 0n));
  const story = `Beside GPUs, the total has ${formatUsd(trainium)} of Trainium and ${formatUsd(costs.hosted ?? 0n)} of Bedrock's models, because the policy includes them. The hosted price of chat is what the bill charged for that model.`;
  return wrap(story, width);
}

function quarterSection({ quarter, quarterPage }: Tour, { paint, width }: TerminalStyle): string[] {
  const months = quarter.parts.map(({ month, total }) => `${formatMonth(month)} ${formatUsd(total)}`);
  return [
    paint("bold", `The fiscal quarter ${quarter.period.name}: ${formatUsd(quarter.total)}`),
    ...wrap(`${months.join(", ")}. The first two were a pilot.`, width),
    `Its statement: ${quarterPage}`,
  ];
}

function alertsSection({ alerts }: Tour, style: TerminalStyle): string[] {
  if (alerts.length === 0) return [];
  const { start, end } = IDLE_NOTEBOOK;
  const story = `A notebook stood idle for ${(end - start) / DAY} days. On the first, a card also broke and ended the run ${FAILED_RUN}. The day before, an agent had called Bedrock in a loop. This is the watch of ${formatMinute(WATCHED_AT)}:`;
  return [...wrap(story, style.width).map((line) => style.paint("bold", line)), renderAlerts(alerts, style).trimEnd()];
}

function savingsSection({ review: { advice, monthlySaving } }: Tour, { paint, width }: TerminalStyle): string[] {
  const saving = advice.filter((each) => each.monthlySaving !== 0n);
  const indent = " ".repeat(AMOUNT_WIDTH + 2);
  const items = saving.slice(0, ADVICE_SHOWN).flatMap((each) => {
    const [first = "", ...rest] = wrap(each.message, width, indent);
    return [`${paint("green", formatUsd(each.monthlySaving).padStart(AMOUNT_WIDTH))}  ${first.trimStart()}`, ...rest];
  });
  const title = `${counted(saving.length, "change")} would save ${formatUsd(monthlySaving)} a month. The largest:`;
  return [paint("bold", title), ...items];
}

function nextStepsSection({ statement: { month }, store, inputs, program }: Tour, { paint }: TerminalStyle): string[] {
  const line = (name: string, ...flags: string[]): string =>
    `  ${command(...program, name, "--month", month, "--store", store, ...flags)}`;
  const { cur, exports, units, policy } = inputs;
  return [
    paint("bold", "Try next"),
    `  ${command(...program, "status", "--store", store, "--as-of", formatTime(WATCHED_AT))}`,
    `  ${command(...program, "costs", "--period", QUARTER, "--store", store, "--by", "team,month")}`,
    `  ${command(...program, "costs", "--period", month, "--store", store, "--compare", "previous")}`,
    `  ${command(...program, "costs", "--period", month, "--store", store, "--by", "model,tokenKind", "--where", "kind=hosted")}`,
    line("journal", "--preset", "xero"),
    line("advise"),
    line("explain", "--team", "vision"),
    line("explain", "--workload", FAILED_RUN),
    paint("dim", `  # change a rule in ${policy}, and see who would pay what:`),
    line("compare", "--policy", policy, "--cur", cur, "--exports", exports, "--units", units),
  ];
}

function endingSection({ page, store, isRerun, program }: Tour, { paint, width }: TerminalStyle): string[] {
  const closed = isRerun
    ? `An earlier demo closed this month, and its statement never changes. To start over, delete ${store}.`
    : "The month is closed.";
  const beside = `Beside finance's page are the platform's, each team's, the PDFs and the journal. Mail is in ${OUTBOX_PREFIX}.`;
  // The portal stands at the hour of the demo's watch, so that its fleet and its alerts are fresh.
  const serve = command(...program, "serve", "--store", store, "--as-of", formatTime(WATCHED_AT));
  return [
    ...wrap(`${closed} ${beside}`, width),
    `${paint("bold", "Open")} ${page}`,
    `${paint("bold", "Or see it all in the portal:")} ${serve}`,
  ];
}
