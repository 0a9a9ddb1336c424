// Decides whether one shard of kube-state-metrics was down while the others answered.

import { formatMinute, MINUTE } from "../../core/time.js";
import { Unobserved, type Warn } from "../observation.js";
import { type HourQueries, timesOf } from "./hour-queries.js";
import { NODE_INFO } from "./nodes.js";
import { POD_INFO, POD_PHASE } from "./pod-facts.js";
import { IDENTITY } from "./pod-series.js";

/** The pods of a deleted node are listed for a minute or two more. */
const LEAST_SILENCE = 5 * MINUTE;

/** @throws Unobserved if some of the cluster's objects went unreported for longer than `--max-gap`. */
export async function assertAllShards(queries: HourQueries, nodeLabel: string, warn: Warn): Promise<void> {
  const silence = Math.max(queries.maxGap, LEAST_SILENCE);
  const { start, end } = queries.hour;
  const during = (selector: string): string => `last_over_time(${selector}[${silence}s])`;
  const before = (selector: string): string => `last_over_time(${selector}[${silence}s] offset ${silence}s)`;
  const firstSign = async (query: string) =>
    (await queries.atEachStep(query, { start: start + silence - MINUTE, end }, MINUTE))[0];

  const nodes = queries.select(NODE_INFO);
  const pods = queries.select(POD_INFO, `${nodeLabel}!=""`);
  const running = `${during(queries.select(POD_PHASE, 'phase="Running"'))} == 1`;
  const up = during(queries.select("up"));
  /** The targets that have fallen silent, of whose objects no other target has taken over any. */
  const lostTargets = (had: string, selector: string, identity: string): string =>
    `count by (instance) (${had}) unless on (instance) (${had} and on (${identity}) ${during(selector)}) ` +
    `unless on (instance) (${during(nodes)} or ${during(pods)} or ${up} == 1)`;
  const signs: readonly (readonly [query: string, meaning: (name?: string) => string])[] = [
    [
      `max(${during(queries.select("kube_state_metrics_total_shards"))}) > ` +
        `count(count by (shard_ordinal) (${during(queries.select("kube_state_metrics_shard_ordinal"))}))`,
      () => "fewer shards answered than it has",
    ],
    [
      `count by (${nodeLabel}) (last_over_time(${pods}[1m]) and on (${IDENTITY}) ${before(pods)} ` +
        `and on (${IDENTITY}) (${running})) unless on (${nodeLabel}) ${during(nodes)}`,
      (node) => `pods ran on node ${node}, which it did not list`,
    ],
    [
      `${lostTargets(before(nodes), nodes, nodeLabel)} or ` +
        `(${lostTargets(`(${before(pods)} and on (${nodeLabel}) ${during(nodes)})`, pods, IDENTITY)})`,
      (target) => `${target} fell silent, and no other target reported its nodes or pods`,
    ],
  ];
  for (const [query, meaning] of signs) {
    const sign = await firstSign(query);
    if (!sign) continue;
    throw new Unobserved(
      `A shard of kube-state-metrics was down around ${formatMinute(timesOf(sign)[0] ?? start)}, so part of the ` +
        `cluster is unknown: ${meaning(Object.values(sign.labels)[0])}.`,
    );
  }

  const down = await firstSign(
    `max_over_time(${queries.select("up", 'job=~".*kube-state-metrics.*"')}[${silence}s]) == 0`,
  );
  if (!down) return;
  warn(
    "target-down",
    `Prometheus could not scrape kube-state-metrics at ${down.labels.instance}. That is harmless for a spare replica. ` +
      "If it is a shard, its nodes and pods are missing from the hour.",
  );
}
