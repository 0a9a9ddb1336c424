import { present } from "../core/collections.js";
import { devicesFigure } from "../core/devices.js";
import { printable } from "../core/input/text.js";
import { formatMinute, formatTime, HOUR } from "../core/time.js";
import { counted, formatNumber, UNKNOWN } from "../core/words.js";
import { poolTitle } from "../domain/activity/pool-months.js";
import { command } from "../domain/advice/snippets.js";
import { publicId } from "../domain/alerts/alert.js";
import { neuronDevicesOn } from "../domain/alerts/gpu-states.js";
import type { OpenAlert, Status } from "../domain/alerts/status.js";
import { costAhead, formatDuration } from "../domain/alerts/words.js";
import { alertEntry } from "./alert-json.js";
import { alertLines } from "./alert-text.js";
import { paragraphs, wrap } from "./columns.js";
import { type TerminalStyle, table } from "./terminal.js";

const timeOrNull = (instant: number | null | undefined): string | null => (instant ? formatTime(instant) : null);

/** `status --json`. Fields may be added, but never changed or removed. */
export function statusJson({ now, stores, alerts, pools }: Status) {
  return {
    format: 1,
    asOf: formatTime(now),
    stores: stores.map(({ store, watchedAt, isStale }) => ({
      store,
      watchedAt: timeOrNull(watchedAt),
      stale: isStale,
    })),
    alerts: alerts.map(openAlertEntry),
    pools: pools.map(({ nodes: _, ...pool }) => ({ ...pool, hour: formatTime(pool.hour) })),
  };
}

export function openAlertEntry({ alert, reminders, store, snooze, mutedUntil }: OpenAlert) {
  return {
    ...alertEntry({ alert, state: reminders > 0 ? "reminder" : "opened" }),
    store,
    snoozedUntil: timeOrNull(snooze?.until),
    snoozeReason: snooze?.reason ?? null,
    snoozedBy: snooze?.by ?? null,
    mutedUntil: timeOrNull(mutedUntil),
  };
}

/** No alerts from a watch that does not run is no good news. */
export function statusCaveats({ now, stores }: Status): string[] {
  return stores
    .filter(({ isStale }) => isStale)
    .map(({ store, watchedAt }) =>
      watchedAt === null
        ? `No watch has finished on ${store}, so its alerts and pools are not known. Run \`gpuledger watch\` on it.`
        : `${store} was last watched ${formatDuration(now - watchedAt)} ago, at ${formatMinute(watchedAt)}. What follows is as of then.`,
    );
}

export function renderStatus(status: Status, style: TerminalStyle): string {
  const { paint, width } = style;
  const { alerts, stores } = status;
  const caveats = statusCaveats(status).flatMap((text) => wrap(text, width).map((line) => paint("yellow", line)));
  const times = present(stores.map(({ watchedAt }) => watchedAt));
  if (times.length === 0) return paragraphs([caveats]);
  const order = alerts.length > 1 ? ", costliest first" : "";
  return paragraphs([
    caveats,
    poolTable(status, style),
    [paint("bold", `${counted(alerts.length, "alert")} open as of ${formatMinute(Math.min(...times))}${order}.`)],
    ...alerts.map((open) => alertBlock(open, stores.length > 1, style)),
    alerts.length > 0 ? [paint("dim", `To quiet one: ${snoozeCommand(status)}`)] : [],
  ]);
}

function snoozeCommand({ stores: [first, ...others] }: Status): string {
  const store = first && others.length === 0 ? printable(first.store) : "STORE";
  return command("gpuledger", "snooze", "ID", "--for", "7d", "--reason", "TEXT", "--store", store);
}

function poolTable({ pools }: Status, style: TerminalStyle): string[] {
  const figures = [
    ["Held", "held"],
    ["Busy", "busy"],
    ["Held idle", "heldIdle"],
    ["Idle", "idle"],
    ["Unavailable", "unavailable"],
    ...present([
      pools.some(({ reserved }) => reserved > 0) && (["Reserved", "reserved"] as const),
      pools.some(({ unobserved }) => unobserved > 0) && (["Unobserved", "unobserved"] as const),
    ]),
  ] as const;
  const rows = pools.map((pool) => [
    poolTitle(pool),
    formatMinute(pool.hour + HOUR),
    devicesFigure(pool.gpus, neuronDevicesOn(pool.nodes ?? []), (count) => formatNumber(count, 1)),
    ...figures.map(([, key]) => (pool[key] === null ? UNKNOWN : formatNumber(pool[key], 1))),
  ]);
  return table([["Pool", "Hour to", "GPUs", ...figures.map(([heading]) => heading)], ...rows], style, 2);
}

function alertBlock(
  { alert, store, snooze, mutedUntil }: OpenAlert,
  namesStore: boolean,
  { paint, width }: TerminalStyle,
): string[] {
  const { kind, team, title } = alert;
  const heading = present([`${kind} for ${team}`, costAhead(alert), namesStore && store]);
  const quiet = present([
    snooze && `Snoozed until ${formatMinute(snooze.until)}${snooze.by ? ` by ${snooze.by}` : ""}: ${snooze.reason}`,
    mutedUntil !== undefined && `Muted by the policy until ${formatMinute(mutedUntil)}.`,
  ]);
  return [
    `${paint(quiet.length > 0 ? "dim" : "red", publicId(alert))}  ${printable(heading.join(", "))}`,
    ...wrap(`${title}.`, width, "  ").map((line) => paint("bold", line)),
    ...(quiet.length > 0 ? quiet.flatMap((text) => wrap(text, width, "  ")) : alertLines(alert, width, "  ")),
  ];
}
