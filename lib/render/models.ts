import { formatNumber, formatRate, UNKNOWN } from "../core/words.js";
import type { ModelCost } from "../domain/statement/statement.js";

/** The cells of a hosted model's row, before its cost. Cost that is not for tokens has neither a count nor a price. */
export const MODEL_COLUMNS: Readonly<Record<string, (row: ModelCost) => string>> = {
  "Hosted model": ({ model }) => model ?? "Not named",
  For: ({ tokenKind }) => (tokenKind === null ? "other use" : `${tokenKind.replace("-", " ")} tokens`),
  Tokens: ({ tokenKind, tokens }) => (tokenKind === null ? "" : tokens === null ? UNKNOWN : formatNumber(tokens)),
  "Per million": ({ tokenKind, costPerMillionTokens }) => (tokenKind === null ? "" : formatRate(costPerMillionTokens)),
};
