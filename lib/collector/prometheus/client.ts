import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { Instant, Interval } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import { type Endpoint, EndpointDown, excerpt, parseJson, readBody, send, whyNoAnswer } from "../http.js";
import type { Signer } from "./sigv4.js";

const TIMEOUT_SECONDS = 150;
const MAX_ANSWER_MIB = 96;
const RETRY_SECONDS = [1, 4];
const NO_ANSWER = 0;

export interface TimeSeries {
  readonly labels: Labels;
  /** In time order. An instant query gives one. */
  readonly points: readonly (readonly [Instant, number])[];
}

type Point = [time: number, value: string];

/** A schema for each of an hour's millions of points would take longer than reading them. */
const isPoint = (each: unknown): boolean =>
  Array.isArray(each) && each.length === 2 && typeof each[0] === "number" && typeof each[1] === "string";

const seriesSchema = z.object({
  metric: z.record(z.string(), z.string()),
  value: z.custom<Point>(isPoint).optional(),
  values: z.custom<Point[]>((all) => Array.isArray(all) && all.every(isPoint)).optional(),
});

const answerSchema = z.object({
  status: z.string(),
  error: z.string().optional(),
  warnings: z.array(z.string()).nullish(),
  /** VictoriaMetrics's way to say that a storage node did not answer. */
  isPartial: z.boolean().optional(),
  data: z
    .object({
      result: z.array(seriesSchema).nullable(),
    })
    .nullish(),
});

/** The two calls of the query API that the collector makes. */
export class PrometheusClient {
  constructor(
    private readonly endpoint: Endpoint,
    private readonly sign?: Signer,
    private readonly retrySeconds: readonly number[] = RETRY_SECONDS,
  ) {}

  instant(query: string, time: Instant): Promise<TimeSeries[]> {
    return this.#ask("query", { query, time: String(time) });
  }

  /** Evaluates at `start`, at `end`, and at every step between. */
  range(query: string, { start, end }: Interval, step: number): Promise<TimeSeries[]> {
    return this.#ask("query_range", { query, start: String(start), end: String(end), step: String(step) });
  }

  async #ask(call: string, parameters: Record<string, string>): Promise<TimeSeries[]> {
    // Thanos answers in part, or from downsampled blocks, unless it is told not to. The others ignore these.
    const form = new URLSearchParams({ ...parameters, partial_response: "false", max_source_resolution: "0s" });
    let reply = await this.#post(call, form.toString());
    for (const seconds of this.retrySeconds) {
      const isWorthRetrying = reply.status === NO_ANSWER || reply.status === 429 || reply.status >= 500;
      if (!isWorthRetrying) break;
      await sleep(seconds * 1000);
      reply = await this.#post(call, form.toString());
    }
    return seriesIn(reply, this.endpoint.address);
  }

  async #post(call: string, body: string): Promise<Answer> {
    const url = this.endpoint.urlOf(`/api/v1/${call}`);
    const plain = { ...(await this.endpoint.headers()), "content-type": "application/x-www-form-urlencoded" };
    const headers = (await this.sign?.(url, plain, body)) ?? plain;
    try {
      const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
      const reply = await send({ url, headers, body, ca: this.endpoint.credentials.ca, signal });
      return { status: reply.status, text: await readBody(reply, MAX_ANSWER_MIB) };
    } catch (error) {
      return { status: NO_ANSWER, text: whyNoAnswer(error) };
    }
  }
}

interface Answer {
  readonly status: number;
  readonly text: string;
}

function seriesIn({ status, text }: Answer, place: string): TimeSeries[] {
  if (status === NO_ANSWER) throw new EndpointDown(`Prometheus at ${place} cannot be reached: ${text}.`);
  const answer = parseJson(text, answerSchema);
  const said = `Prometheus at ${place} answered ${status}: ${excerpt(answer?.error ?? text) || "(nothing)"}`;
  if (status === 401 || status === 403) {
    throw new EndpointDown(`${said}\nCheck the credentials: --token-file, --username, --tenant or --sigv4.`);
  }
  if (!answer) {
    throw new EndpointDown(`${said}\nThat is not its query API. The URL is what comes before /api/v1/query.`);
  }
  if (status !== 200 || answer.status !== "success" || !answer.data) throw new Error(said);
  const warning = answer.isPartial ? "the answer is partial" : answer.warnings?.[0];
  if (warning !== undefined) throw new Error(`Prometheus at ${place} may have left data out: ${excerpt(warning)}`);
  return (answer.data.result ?? []).map(({ metric, value, values }) => ({
    labels: metric,
    points: (values ?? (value ? [value] : [])).map(([time, amount]) => [Math.round(time), Number(amount)] as const),
  }));
}
