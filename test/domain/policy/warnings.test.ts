import { expect, test } from "vitest";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";

const TEAMS = "teams: { search: { aliases: [ranking] }, platform: {} }\n";

test.each([
  [
    "owners: [{ team: serach }]",
    'line 2: owners[0].team: the team "serach" is not under `teams`.\nDid you mean "search"?',
  ],
  ["idle: { weights: { search: 1, zebra: 1 } }", 'idle.weights.zebra: the team "zebra" is not under `teams`.\nAdd it'],
  ["idle: { to: platfrom }", 'Did you mean "platform"?'],
  ["shared: [{ team: platform, by: even, among: [seach] }]", "shared[0].among"],
  ["alerts: { mute: [{ team: seach, until: 2027-01-01 }] }", "alerts.mute[0].team"],
  ["alerts: { idleGpu: { below: 0.2 } }", "this is a percent, so 0.2 means 0.2%.\nFor 20%, write 20."],
  ["advice: { idleBelow: 0.05 }", "For 5%, write 5."],
  ["tolerance: 1", "this is a fraction, so 1 means 100%.\nFor 1%, write 0.01."],
  ["advice: { headroom: 10 }", "For 10%, write 0.1."],
  [
    "corrections: [{ month: 2026-10, from: search, to: Ranking, amount: 5, reason: x }]",
    "corrections[0]: this moves cost from search to itself, so it does nothing",
  ],
])("%s loads with a warning", (text, warning) => {
  expect(parsePolicy(TEAMS + text).warnings).toEqual([expect.stringContaining(warning)]);
});

test.each([
  "",
  "owners: [{ team: anyone }]",
  "teams: { search: {} }",
  `${TEAMS}owners: [{ team: Ranking }]`,
  "alerts: { idleGpu: { loaded: { below: 0.5 } } }",
])("%j loads with none", (text) => {
  expect(parsePolicy(text).warnings).toEqual([]);
});

test("a percent where a fraction belongs is refused with an example", () => {
  expect(() => parsePolicy("alerts: { idleCapacity: { above: 25 } }")).toThrow("such as 0.25 for 25% (it is 25)");
});

test("text is made one printable line", () => {
  const { teams, statements } = parsePolicy(
    'teams: { "a\\ud83d\\e": {} }\nstatements: { organization: "Two\\n  lines" }',
  );
  expect([Object.keys(teams), statements.organization]).toEqual([["a\ufffd\ufffd"], "Two lines"]);
});
