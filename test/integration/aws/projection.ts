// Athena's projection of dates by month, which Trino 434 lacks.

import { addMonths, monthsFrom } from "../../../lib/core/time.js";

type Parameters = Record<string, string>;

/** Each key that is projected as a date, with its values in the table's own format. `NOW` is five years on. */
function projectedDates(parameters: Parameters): { key: string; spelt: RegExp; values: string[] }[] {
  return Object.entries(parameters).flatMap(([name, type]) => {
    const key = /^projection\.(\w+)\.type$/.exec(name)?.[1];
    if (!key || type !== "date") return [];
    const format = parameters[`projection.${key}.format`];
    const monthOf = (text: string) =>
      `${text.substr(format.indexOf("yyyy"), 4)}-${text.substr(format.indexOf("MM"), 2)}`;
    const [first, last] = parameters[`projection.${key}.range`].split(",");
    const months = monthsFrom(monthOf(first), last === "NOW" ? addMonths(monthOf(first), 59) : monthOf(last));
    const values = months.map((month) => format.replace("yyyy", month.slice(0, 4)).replace("MM", month.slice(5)));
    return [{ key, spelt: new RegExp(`^${format.replace(/[yMd]/g, "\\d")}$`), values }];
  });
}

/** The same table with those values as a list. */
export function forTrino(parameters: Parameters = {}): Parameters {
  return projectedDates(parameters).reduce((all, { key, values }) => {
    const others = Object.entries(all).filter(([name]) => !name.startsWith(`projection.${key}.`));
    return {
      ...Object.fromEntries(others),
      [`projection.${key}.type`]: "enum",
      [`projection.${key}.values`]: values.join(),
    };
  }, parameters);
}

/** Athena parses a literal that is compared with a projected date by the table's format. A list would just not match. */
export function requireProjectedFormat(sql: string, parameters: Parameters = {}): void {
  for (const { key, spelt } of projectedDates(parameters)) {
    const comparison = new RegExp(
      `\\b${key}"?\\s*(?:[=<>!]+|IN|BETWEEN)[\\s(]*((?:'[^']*'(?:\\s*,\\s*| AND (?='[^']*'(?! <>)))?)+)`,
      "gi",
    );
    for (const [, literals] of sql.matchAll(comparison)) {
      const wrong = literals.match(/'[^']*'/g).find((literal) => !spelt.test(literal.slice(1, -1)));
      if (wrong) throw new Error(`INVALID_TABLE_PROPERTY: ${wrong} is not in the projection's format for ${key}`);
    }
  }
}
