// Decides which model and kind of token a Bedrock row is for, and how many tokens it holds.

import { squash } from "../../../core/input/text.js";
import type { ModelUse, TokenKind } from "../hosted.js";
import { parseUsageType } from "./usage-type.js";

/** In order, since the names of cached tokens contain "input" too. */
const KINDS: readonly (readonly [RegExp, TokenKind])[] = [
  [/cacheread.*token/, "cache-read"],
  [/cachewrite.*token/, "cache-write"],
  [/input(text)?token/, "input"],
  [/(output|response)(text)?token/, "output"],
];
/** These may name tokens, and do not count those of requests. */
const NOT_INFERENCE = /provisioned|modelunits|reserved|guardrail|customization/;
/** `USW2-NovaPro-input-tokens-batch` */
const MODEL = /^(?:[A-Z]{2,4}\d?-)?(.+?)(?:-mantle)?-(?:cache-(?:read|write)|input|output)-/;

export function tokenKindOf(usageType: string): TokenKind | null {
  const name = squash(usageType);
  return NOT_INFERENCE.test(name) ? null : (KINDS.find(([pattern]) => pattern.test(name))?.[1] ?? null);
}

export interface BedrockRow {
  readonly usageType: string;
  readonly lineType: string;
  /** The product's name or `model` attribute. */
  readonly product: string | null;
  readonly unit: string | null;
  readonly amount: number;
}

/** The usage type's name for a model comes first, as older reports have no other and it must not change with them. */
export function modelUseOf({ usageType, lineType, product, unit, amount }: BedrockRow): ModelUse {
  const isMarketplace = parseUsageType(usageType).meter === "MP";
  const named = isMarketplace ? undefined : MODEL.exec(usageType)?.[1];
  const model = named ?? product?.replace(/\s*\(Amazon Bedrock Edition\)/, "") ?? null;
  const tokenKind = tokenKindOf(usageType);
  // Marketplace's usage types end in their unit, which for tokens is a million.
  const written = squash(unit ?? (isMarketplace && usageType.endsWith("-Units") ? "Units" : ""));
  const isMillions = written === "1mtokens" || (isMarketplace && written === "units");
  const size = isMillions ? 1e6 : written === "1ktokens" ? 1e3 : null;
  return { model, tokenKind, tokens: tokenKind && size && lineType === "Usage" ? Math.round(amount * size) : null };
}
