import { printable } from "../core/input/text.js";
import { formatMinute, formatTime, type Instant } from "../core/time.js";
import { counted } from "../core/words.js";
import type { HourFiles } from "./hour-files.js";
import type { Warn } from "./observation.js";

/** The watcher runs for months, and keeps the outcomes of the last year only. */
const KEPT_HOURS = 24 * 366;

export type Outcome =
  | { readonly status: "written"; readonly records: HourFiles["counts"] }
  | { readonly status: "present" }
  | { readonly status: "unobserved" | "failed"; readonly reason: string };

/** What a run did. It is logged as it happens, since a run can take hours or never end. */
export class Progress {
  readonly #hours = new Map<Instant, Outcome>();
  readonly #warnings = new Map<string, string>();
  #lastReason: string | undefined;

  constructor(
    private readonly cluster: string,
    private readonly location: string,
    readonly log: (line: string) => void,
  ) {}

  /** Each kind of warning is given once. */
  readonly warn: Warn = (code, message) => {
    if (this.#warnings.has(code)) return;
    const text = message.split("\n").map(printable).join("\n");
    this.#warnings.set(code, text);
    this.log(`Warning: ${text}`);
  };

  add(hour: Instant, outcome: Outcome): void {
    this.#hours.set(hour, outcome);
    if (this.#hours.size > KEPT_HOURS) this.#hours.delete(Math.min(...this.#hours.keys()));
    if (outcome.status === "present") return;
    const reason = "reason" in outcome ? outcome.reason : undefined;
    // A first run meets days of hours from before Prometheus's retention, all for one reason.
    if (reason === undefined || reason !== this.#lastReason) this.log(`${formatMinute(hour)}  ${describe(outcome)}`);
    this.#lastReason = reason;
  }

  hoursThat(wanted: Outcome["status"]): Instant[] {
    return [...this.#hours].flatMap(([hour, { status }]) => (status === wanted ? [hour] : []));
  }

  toJSON(): object {
    const hours = [...this.#hours].sort(([a], [b]) => a - b);
    return {
      format: 1,
      cluster: this.cluster,
      location: this.location,
      hours: hours.map(([hour, outcome]) => ({ hour: formatTime(hour), ...outcome })),
      warnings: Array.from(this.#warnings, ([code, message]) => ({ code, message })),
    };
  }

  summary(): string {
    const others = (["present", "unobserved", "failed"] as const).flatMap((status) => {
      const count = this.hoursThat(status).length;
      return count ? [`${count} ${status === "present" ? "already there" : status}`] : [];
    });
    const written = counted(this.hoursThat("written").length, "hour", String);
    return `Wrote ${written} to ${this.location}${others.length > 0 ? ` (${others.join(", ")})` : ""}`;
  }
}

function describe(outcome: Exclude<Outcome, { status: "present" }>): string {
  if (outcome.status !== "written") return `${outcome.status}: ${outcome.reason}`;
  const { nodes, pods, dcgm, quotas } = outcome.records;
  const counts = { "GPU node": nodes, pod: pods, reading: dcgm, quota: quotas };
  return Object.entries(counts)
    .map(([noun, count]) => counted(count, noun, String))
    .join(", ");
}
