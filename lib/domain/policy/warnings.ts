// Decides what in a valid policy is probably not meant.

import { isRecord, present } from "../../core/collections.js";
import { nearestOf, type Path, type Settings } from "../../core/input/settings.js";
import { exactNumber } from "../../core/words.js";
import { movesCost } from "./charges.js";
import { aliasesOf } from "./ownership.js";
import type { Policy, PolicyFields } from "./schema.js";

type Warning = readonly [path: Path, problem: string, mend: string];

export function warningsOf(policy: Policy, { written, mistake }: Settings<PolicyFields>): string[] {
  const isWritten = ([key]: Path): boolean => isRecord(written) && written[String(key)] !== undefined;
  return [...unknownTeams(policy), ...doubtfulShares(policy), ...emptyCorrections(policy)]
    .filter(([path]) => isWritten(path))
    .map((warning) => mistake(...warning).message);
}

/** A policy with no `teams` takes every name as it comes. */
function unknownTeams(policy: Policy): Warning[] {
  const known = [...Object.keys(policy.teams), ...aliasesOf(policy).map(([alias]) => alias)];
  if (known.length === 0) return [];
  return teamsNamed(policy).flatMap(([path, team]): Warning[] => {
    if (team === undefined || known.includes(team)) return [];
    const nearest = nearestOf(team, known);
    const mend = nearest ? `Did you mean "${nearest}"?` : "Add it there, with its cost center and address.";
    return [[path, `the team "${team}" is not under \`teams\``, mend]];
  });
}

function teamsNamed(policy: Policy): (readonly [Path, string | undefined])[] {
  const { idle, allowance, alerts } = policy;
  const keysOf = (path: Path, record = {}) => Object.keys(record).map((team) => [[...path, team], team] as const);
  const lists = ["owners", "capacityBlocks", "reservations", "storage", "shared", "products"] as const;
  return [
    ...lists.flatMap((list) => policy[list].map(({ team }, index) => [[list, index, "team"], team] as const)),
    ...policy.shared.flatMap(({ among = [] }, index) =>
      among.map((team) => [["shared", index, "among"], team] as const),
    ),
    ...policy.corrections.flatMap((correction, index) =>
      (["from", "to"] as const).map((key) => [["corrections", index, key], correction[key]] as const),
    ),
    ...policy.fixedCosts.flatMap(({ weights }, index) => keysOf(["fixedCosts", index, "weights"], weights)),
    ...keysOf(["idle", "weights"], idle.weights),
    ...keysOf(["allowance", "teams"], allowance?.teams),
    [["idle", "to"], idle.to],
    [["allowance", "to"], allowance?.to],
    ...alerts.mute.map(({ team }, index) => [["alerts", "mute", index, "team"], team] as const),
    ...alerts.chat.teams.map((team) => [["alerts", "chat", "teams"], team] as const),
  ];
}

function doubtfulShares({ tolerance, alerts, advice }: Policy): Warning[] {
  const percent = (path: string, value: number, least = 1): Warning | false =>
    value > 0 &&
    value < least && [
      path.split("."),
      `this is a percent, so ${value} means ${value}%`,
      `For ${exactNumber(value * 100)}%, write ${exactNumber(value * 100)}.`,
    ];
  const fraction = (path: string, value: number, doubtfulFrom = 1): Warning | false =>
    value >= doubtfulFrom && [
      path.split("."),
      `this is a fraction, so ${value} means ${exactNumber(value * 100)}%`,
      `For ${value}%, write ${exactNumber(value / 100)}.`,
    ];
  return present([
    percent("alerts.idleGpu.below", alerts.idleGpu.below),
    // Half a percent is a likely setting here, where the default is one.
    percent("alerts.idleGpu.loaded.below", alerts.idleGpu.loaded.below, 0.25),
    percent("advice.idleBelow", advice.idleBelow),
    fraction("tolerance", tolerance, 0.5),
    fraction("alerts.idleGpu.memoryFree", alerts.idleGpu.memoryFree),
    fraction("alerts.idleCapacity.above", alerts.idleCapacity.above),
    fraction("alerts.rateChange.by", alerts.rateChange.by),
    fraction("advice.headroom", advice.headroom, 2),
  ]);
}

function emptyCorrections({ corrections }: Policy): Warning[] {
  return corrections.flatMap((correction, index): Warning[] =>
    !movesCost(correction)
      ? [
          [
            ["corrections", index],
            `this moves cost from ${correction.from} to itself, so it does nothing`,
            "Correct `from` or `to`, or name a `fromCostCenter`.",
          ],
        ]
      : [],
  );
}
