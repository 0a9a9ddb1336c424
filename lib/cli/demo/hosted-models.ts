import { dayOf, monthOf } from "../../core/time.js";
import { type ReportRow, row } from "./bill.js";
import { MONTH } from "./fleet.js";
import { seededRandom } from "./random.js";
import type { Scene } from "./scene.js";

/** Both models are made up, and so are their prices. AWS bills the small one, and Marketplace the large one. */
export const SMALL_MODEL = "ExampleLite";
const LARGE_MODEL = "Example Large";

/** How each model's usage types name a kind, its dollars a million, and its tokens for each token of input. */
const KINDS = [
  { small: ["input-tokens", 0.8], large: ["InputTokenCount", 2.5], share: 1 },
  { small: ["output-tokens", 3.2], large: ["OutputTokenCount", 12], share: 0.2 },
  { small: ["cache-read-input-token-count", 0.2], large: ["CacheReadInputTokenCount", 0.25], share: 0.5 },
] as const;

/** Millions of input tokens in an office hour. */
const CALLERS = [
  { team: "assistant", model: "large", input: 1 },
  { team: "search", model: "small", input: 2 },
  { team: "vision", model: "small", input: 0.5 },
] as const;

/** An agent calls its model in a loop, on the day before the watch. */
const LOOP = { team: "assistant", day: "2026-10-08", times: 12 };

/** An hour's Bedrock rows. Each hour has random numbers of its own, so that these rows never change the fleet's. */
export function hostedModelRows({ hour, isOfficeHour }: Scene): ReportRow[] {
  if (!isOfficeHour || monthOf(hour) !== MONTH) return [];
  const random = seededRandom(hour);
  return CALLERS.flatMap(({ team, model, input }) => {
    const loop = team === LOOP.team && dayOf(hour) === LOOP.day ? LOOP.times : 1;
    return KINDS.map(({ [model]: [name, price], share }) => {
      const thousands = Math.round(1000 * input * loop * share * (0.8 + 0.4 * random()));
      const cost = (thousands / 1000) * price;
      const billed = model === "small" ? billedByAws(name, thousands) : billedByMarketplace(name, thousands, cost);
      return row(hour, "serving", { ...billed, operation: "InvokeModelInference", cost, tags: { user_team: team } });
    });
  });
}

function billedByAws(kind: string, thousands: number) {
  return { product: "AmazonBedrock", usageType: `${SMALL_MODEL}-${kind}`, amount: thousands, unit: "1K tokens" };
}

/** Only the product's name tells the model. A unit is a million tokens, with no public price and no discount. */
function billedByMarketplace(kind: string, thousands: number, cost: number) {
  const product = { product: "4example7large0model2code", productName: `${LARGE_MODEL} (Amazon Bedrock Edition)` };
  return {
    ...product,
    usageType: `MP:USE2_${kind}-Units`,
    amount: thousands / 1000,
    unit: "Units",
    list: 0,
    net: cost,
  };
}
