import { total } from "../../core/collections.js";
import { type Instant, type Month, startOf } from "../../core/time.js";
import { formatPercent, listed } from "../../core/words.js";
import type { Dated } from "../../domain/policy/fields.js";
import type { Statement } from "../../domain/statement/statement.js";

/** Whom the rules are put to: everyone, or one team, which is told nothing of the others. */
export class Reader {
  readonly month: Month;
  readonly monthStart: Instant;

  constructor(
    private readonly statement: Statement,
    readonly team: string | undefined,
  ) {
    this.month = statement.month;
    this.monthStart = startOf(statement.month);
  }

  get platform(): string {
    const { platform } = this.statement;
    return platform === "platform" || !this.sees(platform) ? "the platform team" : `the platform team (${platform})`;
  }

  /** Whether a rule that names these teams is the reader's business. */
  sees(...teams: readonly (string | undefined)[]): boolean {
    return this.team === undefined || teams.includes(this.team);
  }

  name(team: string): string {
    return this.sees(team) ? team : "another team";
  }

  paysFor(service: string): boolean {
    const movements = this.statement.teams.find(({ name }) => name === this.team)?.movements ?? [];
    return this.sees(service) || movements.some(({ rule, subject }) => rule === "shared" && subject === service);
  }

  /** Rules that ended before the month are left out. Those still to come are part of what is agreed. */
  current<T extends Dated>(rules: readonly T[]): T[] {
    return rules.filter(({ until }) => until === undefined || until > this.monthStart);
  }

  /** `in fixed shares: search 75% and ads 25%` */
  shares(weights: Readonly<Record<string, number>>): string {
    const all = Object.entries(weights).filter(([, weight]) => weight > 0);
    const whole = total(all, ([, weight]) => weight);
    const seen = all.filter(([team]) => this.sees(team));
    if (seen.length === 0) return "in fixed shares among other teams";
    return `in fixed shares: ${listed(seen.map(([team, weight]) => `${team} ${formatPercent(weight / whole, 2)}`))}`;
  }
}
