// Decides whether one shard of kube-state-metrics was down while the others answered.

import { formatMinute, MINUTE } from "../../core/time.js";
import { Unobserved, type Warn } from "../observation.js";
import type { TimeSeries } from "./client.js";
import { type HourQueries, timesOf } from "./hour-queries.js";
import { NODE_INFO } from "./nodes.js";
import { POD_INFO, POD_PHASE } from "./pod-facts.js";
import { IDENTITY } from "./pod-series.js";

/** The pods of a deleted node are listed for a minute or two more. */
const LEAST_SILENCE = 5 * MINUTE;

/** @throws Unobserved if some of the cluster's objects went unreported for longer than `--max-gap`. */
export async function assertAllShards(queries: HourQueries, nodeLabel: string, warn: Warn): Promise<void> {
  const silences = new Silences(queries, nodeLabel);
  refuse(await silences.ofCountedShard(), () => "fewer shards answered than it has");
  refuse(await silences.ofNodeWithPods(), (node) => `pods ran on node ${node}, which it did not list`);
  refuse(
    await silences.ofTarget(),
    (target) => `${target} fell silent, and no other target reported its nodes or pods`,
  );
  const down = await silences.ofFailingTarget();
  if (!down) return;
  warn(
    "target-down",
    `Prometheus could not scrape kube-state-metrics at ${down.labels.instance}. That is harmless for a spare replica. ` +
      "If it is a shard, its nodes and pods are missing from the hour.",
  );
}

function refuse(sign: TimeSeries | undefined, meaning: (name?: string) => string): void {
  if (!sign) return;
  throw new Unobserved(
    `A shard of kube-state-metrics was down around ${formatMinute(Math.min(...timesOf(sign)))}, so part of the ` +
      `cluster is unknown: ${meaning(Object.values(sign.labels)[0])}.`,
  );
}

/** Each method looks, at every minute, for one kind of silence that lies within the hour, and gives the first. */
class Silences {
  readonly #seconds: number;
  readonly #nodes: string;
  readonly #pods: string;

  constructor(
    private readonly queries: HourQueries,
    private readonly nodeLabel: string,
  ) {
    this.#seconds = Math.max(queries.maxGap, LEAST_SILENCE);
    this.#nodes = queries.select(NODE_INFO);
    this.#pods = queries.select(POD_INFO, `${nodeLabel}!=""`);
  }

  ofCountedShard(): Promise<TimeSeries | undefined> {
    const own = (name: string): string => this.#during(this.queries.select(`kube_state_metrics_${name}`));
    return this.#first(`max(${own("total_shards")}) > count(count by (shard_ordinal) (${own("shard_ordinal")}))`);
  }

  /** A node's pods are spread over the shards, so some of them outlast the shard that lists the node. */
  ofNodeWithPods(): Promise<TimeSeries | undefined> {
    const node = this.nodeLabel;
    const running = `${this.#during(this.queries.select(POD_PHASE, 'phase="Running"'))} == 1`;
    const stranded = `last_over_time(${this.#pods}[1m]) unless on (${node}) ${this.#during(this.#nodes)}`;
    return this.#first(
      `count by (${node}) ((${stranded}) and on (${IDENTITY}) ${this.#before(this.#pods)} and on (${IDENTITY}) (${running}))`,
    );
  }

  /** A replica, or a shard that has moved, leaves objects that another target reports. A node takes its pods with it. */
  async ofTarget(): Promise<TimeSeries | undefined> {
    const { queries, nodeLabel } = this;
    const all = `${queries.lastInWindow(this.#nodes)} or ${queries.lastInWindow(this.#pods)}`;
    if ((await queries.atWindowEnd(`count by (instance) (${all})`)).length < 2) return undefined;
    const answering = `${this.#during(this.#nodes)} or ${this.#during(this.#pods)} or ${this.#during(queries.select("up"))} == 1`;
    const lost = (had: string, selector: string, identity: string): string =>
      `count by (instance) (${had}) unless on (instance) (${had} and on (${identity}) ${this.#during(selector)})`;
    const lostNodes = lost(this.#before(this.#nodes), this.#nodes, nodeLabel);
    const lostPods = lost(
      `${this.#before(this.#pods)} and on (${nodeLabel}) ${this.#during(this.#nodes)}`,
      this.#pods,
      IDENTITY,
    );
    return this.#first(`((${lostNodes}) or (${lostPods})) unless on (instance) (${answering})`);
  }

  ofFailingTarget(): Promise<TimeSeries | undefined> {
    const up = this.queries.select("up", 'job=~".*kube-state-metrics.*"');
    return this.#first(`max_over_time(${up}[${this.#seconds}s]) == 0`);
  }

  #during(selector: string): string {
    return `last_over_time(${selector}[${this.#seconds}s])`;
  }

  #before(selector: string): string {
    return `last_over_time(${selector}[${this.#seconds}s] offset ${this.#seconds}s)`;
  }

  async #first(query: string): Promise<TimeSeries | undefined> {
    const { start, end } = this.queries.hour;
    return (await this.queries.atEachStep(query, { start: start + this.#seconds - MINUTE, end }, MINUTE))[0];
  }
}
