// The explorer's state, which is its URL, and where a click leads from it.

import { compareText, own } from "../../../core/collections.js";
import { addDays, addMonths } from "../../../core/time.js";
import { screenPath } from "../../../render/portal-links.js";
import { useMe, useParameters, useSearch } from "../place.js";

export const MOST_GROUPINGS = 3;
export const TIMES: readonly string[] = ["month", "week", "day"];

export interface View extends Partial<Record<"period" | "from" | "until" | "compare" | "sort" | "page", string>> {
  readonly by: readonly string[];
  readonly where: readonly string[];
}

type Key = Readonly<Record<string, string | null | undefined>>;

export function useView(): View {
  const { seesAll, teams } = useMe();
  const search = useSearch();
  const by = search.getAll("by").flatMap((list) => list.split(","));
  return {
    ...useParameters("period", "from", "until", "compare", "sort", "page"),
    by: by.length > 0 ? by : [seesAll || teams.length > 1 ? "team" : "workload"],
    where: search.getAll("where"),
  };
}

/** The parameters of `costs`. */
export function flagsOf({ period, from, until, by, where, compare }: View) {
  return { period, from, until, by: by.join(","), where, compare };
}

/** Any change but that of the page starts at the first. Two periods have no day in common to be compared by. */
export function pathOf(view: View, changes: Partial<View>): string {
  const next = { ...view, page: undefined, ...changes };
  const compare = next.by.some((each) => TIMES.includes(each)) ? undefined : next.compare;
  return screenPath("explore", { ...flagsOf({ ...next, compare }), sort: next.sort, page: next.page });
}

export const days = (from: string, until: string): Partial<View> => ({ period: undefined, from, until });
export const named = (period: string): Partial<View> => ({ period, from: undefined, until: undefined });

export function conditionParts(condition: string): [dimension: string, value: string] {
  const [dimension = "", ...value] = condition.split("=");
  return [dimension, value.join("=")];
}

/** What people ask next, once a dimension has one value. */
const FINER = {
  ...{ deployment: "team", account: "team", unit: "team", costCenter: "team", kind: "team", provider: "cluster" },
  ...{ cluster: "pool", pool: "team", instanceType: "team", purchaseOption: "instanceType", month: "day", week: "day" },
  ...{ model: "tokenKind", tokenKind: "team" },
};

/** The view of only these values, grouped by something finer. @param period The one that is shown. */
export function pathInto(view: View, key: Key, period: { from: string; until: string }): string {
  const dimensions = Object.keys(key);
  const kept = view.where.filter((each) => !dimensions.includes(conditionParts(each)[0]));
  const where = [...kept, ...dimensions.flatMap((each) => (TIMES.includes(each) ? [] : `${each}=${key[each] ?? ""}`))];
  const isOpen = (each: string): boolean =>
    !dimensions.includes(each) && !where.some((set) => conditionParts(set)[0] === each);
  const left = view.by.filter((each) => !dimensions.includes(each));
  const ofHosted = where.includes("kind=hosted") ? ["model", "tokenKind"] : [];
  const finer =
    [...ofHosted, own(FINER, dimensions.at(-1) ?? "") ?? "workload", "workload", "day", "kind"].find(isOpen) ?? "kind";
  const [from, until] = key.day
    ? [key.day, addDays(key.day, 1)]
    : key.week
      ? [key.week, addDays(key.week, 7)]
      : key.month
        ? [`${key.month}-01`, `${addMonths(key.month, 1)}-01`]
        : [];
  const within = from && until && days(later(from, period.from), earlier(until, period.until));
  return pathOf(view, { ...within, where, by: left.length > 0 ? left : [finer], sort: undefined });
}

const EXPLAINED = ["deployment", "team", "kind", "cluster", "pool", "namespace", "workload"];

/** Undefined where `explain` cannot select the same cost. */
export function explainPath(
  view: View,
  { month, day, ...key }: Key,
  onlyMonth: string | undefined,
): string | undefined {
  const filters = view.where.map(conditionParts);
  const chosen = [...filters.filter(([dimension]) => !(dimension in key)), ...Object.entries(key)];
  const isExact = ([dimension, value]: (typeof chosen)[number]): boolean =>
    EXPLAINED.includes(dimension) && !!value && !value.includes("*");
  const selection = Object.fromEntries(chosen);
  const within = day?.slice(0, 7) ?? month ?? onlyMonth;
  const isSelectable = within && chosen.every(isExact) && Object.keys(selection).length === chosen.length;
  return isSelectable ? screenPath("explain", { month: within, ...selection, day }) : undefined;
}

export const earlier = (a: string, b: string): string => (compareText(a, b) < 0 ? a : b);
export const later = (a: string, b: string): string => (compareText(a, b) > 0 ? a : b);
