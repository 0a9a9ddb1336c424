// Decides which Prometheus counters become units.

import { InvalidArgumentError } from "commander";
import { own } from "../core/collections.js";
import { parseSelector } from "./prometheus/promql.js";

export interface Counter {
  /** In the units file. Counters of one metric add up. */
  readonly metric: string;
  readonly name: string;
  readonly matchers: readonly string[];
  /** Each is a label's name, or fixed text in double quotes. */
  readonly product: string;
  readonly team?: string;
}

const PRESETS: Readonly<Record<string, readonly string[]>> = {
  vllm: [
    "tokens=vllm:prompt_tokens_total by (model_name)",
    "tokens=vllm:generation_tokens_total by (model_name)",
    "output-tokens=vllm:generation_tokens_total by (model_name)",
  ],
};

const COLUMN = /\s*([a-z_]\w*|"[^"]+")\s*/.source;
const COUNTER = new RegExp(
  `^([\\w-]+)\\s*=\\s*([a-z_:][\\w:]*)\\s*(\\{.*\\})?\\s*\\bby\\s*\\(${COLUMN}(?:,${COLUMN})?\\)$`,
  "is",
);

/** Reads a preset's name, or a counter such as `requests=http_requests_total{code="200"} by (service, tenant)`. */
export function parseCounters(text: string): Counter[] {
  return (own(PRESETS, text.trim().toLowerCase()) ?? [text.trim()]).map((written) => {
    const [, metric, name, matchers = "", product, team] = COUNTER.exec(written) ?? [];
    if (metric && name && product) return { metric, name, matchers: parseSelector(matchers, "--units"), product, team };
    throw new InvalidArgumentError(
      `Write ${Object.keys(PRESETS).join(", ")}, or 'METRIC=COUNTER by (PRODUCT_LABEL, TEAM_LABEL)'. The team may be left out.`,
    );
  });
}
