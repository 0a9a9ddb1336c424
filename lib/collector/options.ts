import { type Command, InvalidArgumentError, Option } from "commander";
import { addCommand, type CommonOptions, timeArgument } from "../adapters/command-line.js";
import { DAY, HOUR, type Instant, MINUTE } from "../core/time.js";
import { type Counter, parseCounters } from "./counters.js";
import { DEFAULT_USER_KEYS } from "./jobs.js";
import { DCGM_FIELDS, type DcgmField } from "./records.js";

export const DEFAULT_TEAM_LABEL = "team";
export const DEFAULT_LABELS = ["project", "environment", "purpose"];

export interface CollectOptions extends CommonOptions {
  readonly cluster: string;
  readonly to: string;
  readonly prometheus?: string;
  /** True for the cluster that the collector runs in. */
  readonly kubernetes?: string | true;
  readonly hour?: Instant;
  readonly from?: Instant;
  readonly until?: Instant;
  readonly catchUp: number;
  readonly skipExisting?: boolean;
  readonly finishHour?: boolean;
  readonly maxGap: number;
  readonly teamLabel?: string;
  readonly labels?: readonly string[];
  readonly userKeys?: readonly string[];
  readonly selector?: string;
  readonly tenant?: string;
  readonly sigv4?: string;
  readonly tokenFile?: string;
  readonly username?: string;
  readonly caFile?: string;
  readonly header?: readonly (readonly [string, string])[];
  readonly dcgm: boolean;
  readonly dcgmMetric?: readonly (readonly [string, DcgmField])[];
  readonly dcgmNodeLabel?: string;
  readonly dcgmPods: string;
  readonly neuronPods: string;
  readonly units?: readonly (readonly Counter[])[];
}

export function addCollectCommand(program: Command): Command {
  return addCommand(program, "collect", "write a cluster's hourly exports, from Prometheus or the Kubernetes API")
    .requiredOption("--cluster <name>", "the cluster's name in statements; on EKS, its EKS name", clusterArgument)
    .requiredOption("--to <dir>", "the exports: a folder or an s3:// URL")
    .addOption(prometheusOnly("--prometheus <url>", "read kube-state-metrics and utilization from this Prometheus"))
    .option("--kubernetes [url]", "watch this Kubernetes API until stopped (default: the one it runs in)")
    .optionsGroup("Which hours (by default, the recent ones that are missing):")
    .addOption(
      prometheusOnly("--hour <time>", "the hour that holds this time", timeArgument).conflicts(["from", "until"]),
    )
    .addOption(prometheusOnly("--from <time>", "backfill from this time", timeArgument))
    .option("--until <time>", "stop at this time, which is not included", timeArgument)
    .addOption(prometheusOnly("--skip-existing", "with --hour or --from, leave hours that are already there"))
    .addOption(
      prometheusOnly(
        "--catch-up <duration>",
        "how far back to look for missing hours",
        durationArgument(HOUR, 400 * DAY),
      ).default(7 * DAY, "7d"),
    )
    .addOption(
      new Option("--max-gap <duration>", "the longest silence that leaves an hour whole")
        .argParser(durationArgument(MINUTE, HOUR))
        .default(5 * MINUTE, "5m"),
    )
    .addOption(
      new Option("--finish-hour", "when told to stop watching, first see the hour out").conflicts("prometheus"),
    )
    .optionsGroup("Access:")
    .addOption(prometheusOnly("--selector <matchers>", 'pick the cluster out of a shared store, as in cluster="prod"'))
    .addOption(prometheusOnly("--tenant <id>", "the Mimir, Cortex or Thanos tenant", headerValue))
    .addOption(
      prometheusOnly("--sigv4 <region>", "sign for Amazon Managed Prometheus; automatic for its own URLs").conflicts(
        "tokenFile",
      ),
    )
    .option("--token-file <path>", "a file that holds a bearer token")
    .option("--username <name>", "use basic authentication, with the token as the password")
    .option("--ca-file <path>", "the certificate authority to trust, in PEM")
    .option("--header <name:value>", "another header to send; may be repeated", repeated(headerArgument))
    .optionsGroup("Utilization:")
    .option("--no-dcgm", "leave it out")
    .option("--dcgm-metric <field=name>", "read a field from another metric; may be repeated", repeated(metricArgument))
    .addOption(
      prometheusOnly("--dcgm-node-label <label>", "the series label that names a card's node", seriesLabelArgument),
    )
    .addOption(
      new Option("--dcgm-pods <pattern>", "the DaemonSet pods to scrape, as namespace/name")
        .default("*/*dcgm-exporter*")
        .conflicts("prometheus"),
    )
    .addOption(
      new Option("--neuron-pods <pattern>", "the same for neuron-monitor, on Trainium and Inferentia")
        .default("*/*neuron-monitor*")
        .conflicts("prometheus"),
    )
    .optionsGroup("Unit costs:")
    .addOption(
      prometheusOnly(
        "--units <counter>",
        "count vllm's tokens, or 'METRIC=COUNTER by (PRODUCT_LABEL, TEAM_LABEL)'; may be repeated",
      ).argParser(repeated(parseCounters)),
    )
    .optionsGroup("Which pod and namespace labels:")
    .option("--team-label <key>", `the label that names a team (default: ${DEFAULT_TEAM_LABEL})`, labelArgument)
    .option("--labels <keys>", `the others, with commas, or * for all (default: ${DEFAULT_LABELS})`, labelsArgument)
    .option(
      "--user-keys <keys>",
      `the labels or annotations that name who submitted a pod (default: ${DEFAULT_USER_KEYS.join(", ")})`,
      (text) => keysIn(text).map(labelArgument),
    );
}

function prometheusOnly(flags: string, description: string, parse?: (text: string) => unknown): Option {
  const option = new Option(flags, description).conflicts("kubernetes");
  return parse ? option.argParser(parse) : option;
}

function matching(pattern: RegExp, mend: string): (text: string) => string {
  return (text) => {
    if (!pattern.test(text)) throw new InvalidArgumentError(mend);
    return text;
  };
}

function repeated<T>(parse: (text: string) => T): (text: string, earlier?: readonly T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

const clusterArgument = matching(
  /^[a-z0-9][\w.-]{0,99}$/i,
  "Use up to 100 letters, digits, dots, hyphens and underscores.",
);
const labelArgument = matching(/^([a-z0-9.-]+\/)?\w[\w.-]*$/, "Write a label key such as team or example.com/team.");
const seriesLabelArgument = matching(/^[a-z_]\w*$/i, "Write a Prometheus label name such as kubernetes_node.");
const headerValue = matching(/^[ -~]+$/, "A header's value is one line of plain ASCII.");

function keysIn(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

function labelsArgument(text: string): string[] {
  return keysIn(text).map((key) => (key === "*" ? key : labelArgument(key)));
}

function headerArgument(text: string): [string, string] {
  const [, name, value] = /^([\w-]+)\s*:\s*(.+)$/s.exec(text) ?? [];
  if (!name || !value) throw new InvalidArgumentError("Write it as 'X-Name: value'.");
  return [name.toLowerCase(), headerValue(value)];
}

function metricArgument(text: string): [string, DcgmField] {
  const [, name, metric] = /^(\w+)=([a-z_:][\w:]*)$/i.exec(text) ?? [];
  const field = DCGM_FIELDS.find((each) => each === name);
  if (!field || !metric)
    throw new InvalidArgumentError(`Write it as field=METRIC, for one of ${DCGM_FIELDS.join(", ")}.`);
  return [metric, field];
}

function durationArgument(least: number, most: number): (text: string) => number {
  const written = (seconds: number): string =>
    seconds >= DAY ? `${seconds / DAY}d` : seconds >= HOUR ? `${seconds / HOUR}h` : `${seconds / MINUTE}m`;
  return (text) => {
    const [, count, unit] = /^(\d+)([mhd])$/.exec(text) ?? [];
    const seconds = Number(count) * (unit === "d" ? DAY : unit === "h" ? HOUR : MINUTE);
    if (seconds >= least && seconds <= most) return seconds;
    throw new InvalidArgumentError(`Write a duration from ${written(least)} to ${written(most)}.`);
  };
}
