import { gpuledger } from "../../collector/cli.js";
import { exported, iso, scratch } from "../../collector/exports.js";

export const TEN = ["--hour", iso("10:00")];
export const TEN_TO_NOON = ["--from", iso("10:00"), "--until", iso("12:00")];

/** Collects one of a Prometheus's clusters as `prod`, and gives the report and the records of the hour from 10:00. */
export async function collectFrom(url, cluster, flags, to = scratch()) {
  const source = ["--prometheus", url, "--selector", `cluster="${cluster}"`];
  const common = ["--cluster", "prod", "--to", to, "--json", "--as-of", iso("12:06")];
  const result = await gpuledger(["collect", ...common, ...source, ...flags]);
  const report = JSON.parse(result.stdout);
  const warnings = Object.fromEntries(report.warnings.map(({ code, message }) => [code, message]));
  return { ...result, to, hours: report.hours, warnings, ...exported(to, "prod", "10:00") };
}
