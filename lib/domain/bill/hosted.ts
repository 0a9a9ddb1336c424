export const TOKEN_KINDS = ["input", "output", "cache-read", "cache-write"] as const;
export type TokenKind = (typeof TOKEN_KINDS)[number];

/** What a row of a hosted model's service was for. Null is not known, or does not apply, as for a guardrail. */
export interface ModelUse {
  readonly model: string | null;
  readonly tokenKind: TokenKind | null;
  /** Only where both the kind and the row's unit are known. */
  readonly tokens: number | null;
}

/** @param dollars Of those tokens alone. */
export function perMillionTokens(dollars: number, tokens: number | null): number | null {
  return tokens ? Number(((dollars * 1e6) / tokens).toPrecision(9)) : null;
}
