import { expect, test } from "vitest";
import { parseTime } from "../../../lib/core/time.js";
import { periodBefore, periodNamed, periodsEndingWith } from "../../../lib/domain/costs/period.js";

const NOW = parseTime("2027-03-31T09:00Z");
const days = ({ from, until }) => `${from} ${until}`;

test.each([
  ["2026-10", undefined, "2026-10-01 2026-11-01", "2026-09-01 2026-10-01"],
  ["2026-q4", 2, "2026-10-01 2027-01-01", "2026-07-01 2026-10-01"],
  ["2026", 2, "2026-01-01 2027-01-01", "2025-01-01 2026-01-01"],
  ["FY2027-Q1", 2, "2026-02-01 2026-05-01", "2025-11-01 2026-02-01"],
  ["FY2027-Q4", 2, "2026-11-01 2027-02-01", "2026-08-01 2026-11-01"],
  ["FY2027", 7, "2026-07-01 2027-07-01", "2025-07-01 2026-07-01"],
  ["FY2027", 1, "2027-01-01 2028-01-01", "2026-01-01 2027-01-01"],
  ["ytd", undefined, "2027-01-01 2027-04-01", "2026-01-01 2026-04-01"],
  ["ytd", 4, "2026-04-01 2027-04-01", "2025-04-01 2026-04-01"],
  ["7d", undefined, "2027-03-24 2027-03-31", "2027-03-17 2027-03-24"],
])("%s, with a fiscal year from month %s, is %s and follows %s", (name, fiscal, expected, before) => {
  const period = periodNamed(name, NOW, fiscal);
  expect([days(period), days(periodBefore(period))]).toEqual([expected, before]);
});

test("a period that is cut short follows as many days of the one before, as far as that has them", () => {
  const march = periodNamed("2027-03", NOW, 1);
  expect(days(periodBefore(march, "2027-03-16"))).toBe("2027-02-01 2027-02-16");
  expect(days(periodBefore(march, "2027-03-31"))).toBe("2027-02-01 2027-03-01");
});

test.each(["2026-13", "2026-Q5", "0d", "last week", ""])("%j is refused", (name) => {
  expect(() => periodNamed(name, NOW, 1)).toThrow("is not a period");
});

test("a fiscal period is refused where the policy has no fiscal year", () => {
  expect(() => periodNamed("FY2027", NOW, undefined)).toThrow("statements.fiscalYearStarts");
});

test("the periods that end with a month have the names by which they are asked for", () => {
  const names = (month, fiscal) => periodsEndingWith(month, fiscal).map(({ name }) => name);
  expect([names("2026-11"), names("2026-09"), names("2026-12")]).toEqual([[], ["2026-Q3"], ["2026-Q4", "2026"]]);
  for (const period of periodsEndingWith("2027-01", 2)) expect(period).toEqual(periodNamed(period.name, NOW, 2));
  expect(names("2027-01", 2)).toEqual(["FY2027-Q4", "FY2027"]);
});
