// What the readers of reserved capacity share: how they reach an account and region, and how they take its dates.

import { fromTemporaryCredentials } from "@aws-sdk/credential-providers";
import type { Instant } from "../../core/time.js";
import { TIMEOUTS } from "./timeouts.js";

export type Connection = ReturnType<typeof connectionTo>;

/** A client's settings. Without a role, it has the function's own credentials. */
export function connectionTo(region: string, role: string | undefined) {
  const credentials =
    role &&
    fromTemporaryCredentials({
      params: { RoleArn: role, RoleSessionName: "gpuledger" },
      clientConfig: { requestHandler: TIMEOUTS },
    });
  return { region, credentials: credentials || undefined, maxAttempts: 5, requestHandler: TIMEOUTS };
}

export function instantOf(date: Date): Instant {
  return Math.floor(date.getTime() / 1000);
}
