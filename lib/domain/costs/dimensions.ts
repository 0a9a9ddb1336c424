// What cost can be asked about by, and how each of those is read from a table.
import { own } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { nearestOf } from "../../core/input/settings.js";
import { addDays, type Month, weekdayOf } from "../../core/time.js";
import { KINDS } from "../ledger/line.js";
import { matcher } from "../policy/labels.js";
import { workloadMatcher } from "../usage/workload.js";
import type { Column, CostTable } from "./table.js";

export const NAMED_DIMENSIONS = [
  ...(["deployment", "account", "month", "week", "day", "team", "unit", "costCenter", "kind", "cluster"] as const),
  ...([
    "pool",
    "instanceType",
    "purchaseOption",
    "namespace",
    "workload",
    "user",
    "queue",
    "outcome",
    "provider",
    "model",
    "tokenKind",
  ] as const),
];
export type Dimension = (typeof NAMED_DIMENSIONS)[number] | `label:${string}`;

export const DIMENSION_NAMES = `${NAMED_DIMENSIONS.join(", ")} or label:KEY`;
export const TIME_DIMENSIONS: readonly Dimension[] = ["month", "week", "day"];

/** A value may be a pattern with `*`. The empty text stands for no value. */
export interface Condition {
  readonly dimension: Dimension;
  readonly value: string;
}

/** Tokens are shown where a question is about models, since different models and kinds have very different prices. */
export function isOfModels(by: readonly Dimension[], where: readonly Condition[]): boolean {
  const named = [...by, ...where.map(({ dimension }) => dimension)];
  const isHosted = where.some(({ dimension, value }) => dimension === "kind" && value === "hosted");
  return isHosted || named.includes("model") || named.includes("tokenKind");
}

export function dimensionNamed(text: string, flag: string): Dimension {
  const name = text.trim();
  if (/^label:./.test(name)) return `label:${name.slice("label:".length)}`;
  const found = NAMED_DIMENSIONS.find((each) => each.toLowerCase() === name.toLowerCase().replace(/[-_]/g, ""));
  if (found) return found;
  const nearest = nearestOf(name, NAMED_DIMENSIONS);
  const mend = `${nearest ? `Did you mean ${nearest}? ` : ""}Name ${DIMENSION_NAMES}.`;
  throw new InputError(flag, `"${text}" is not a dimension.`, mend);
}

export function conditionOf(text: string): Condition {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) {
    throw new InputError("--where", `"${text}" is not a condition.`, "Write DIMENSION=VALUE, such as team=search.");
  }
  const dimension = dimensionNamed(name, "--where");
  if (dimension === "kind" && !KINDS.some(matcher(value))) {
    throw new InputError("--where", `"${value}" is not a kind of cost.`, `The kinds are: ${KINDS.join(", ")}.`);
  }
  return { dimension, value };
}

export function labelOf(dimension: Dimension): string | undefined {
  return /^label:(.*)$/s.exec(dimension)?.[1];
}

/** The stored field that a dimension is read from. */
export function fieldOf(dimension: Dimension): string {
  return dimension === "week" ? "day" : labelOf(dimension) ? "labels" : dimension;
}

/** What a table does not say itself. */
export interface TableContext {
  readonly deployment: string;
  readonly month: Month;
  teamName(name: string): string;
}

export function columnOf(table: CostTable, dimension: Dimension, context: TableContext): Column | undefined {
  if (dimension === "deployment" || dimension === "month") {
    return { values: [context[dimension]], codes: new Uint32Array(table.length) };
  }
  const column = table.column(fieldOf(dimension));
  const label = labelOf(dimension);
  if (!label && dimension !== "week" && dimension !== "team") return column;
  const read = (value: string): string | null => {
    if (label) return own<string>(JSON.parse(value), label) ?? null;
    return dimension === "week" ? addDays(value, -weekdayOf(value)) : context.teamName(value);
  };
  return column && { codes: column.codes, values: column.values.map((value) => (value === null ? null : read(value))) };
}

export function testOf(
  { dimension, value }: Condition,
  teamName: TableContext["teamName"],
): (value: string | null) => boolean {
  if (value === "") return (found) => found === null;
  if (dimension !== "workload") return matcher(dimension === "team" ? teamName(value) : value);
  const matches = workloadMatcher(value);
  // It takes any number of names, and `some` or `filter` would hand it an index too.
  return (found) => matches(found);
}
