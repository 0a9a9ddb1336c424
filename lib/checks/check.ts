import { InputError, messageOf } from "../../core/errors.js";
import { CannotOpen } from "../../store/object-store.js";

export interface Check {
  /** Stable, for scripts. */
  readonly code: string;
  /** A problem makes statements wrong, late or unread. A warning makes them poorer, or will pass by itself. */
  readonly status: "ok" | "warning" | "problem";
  readonly message: string;
  readonly mend: string | null;
}

type Fault = (code: string, message: string, mend: string) => Check;

export const ok = (code: string, message: string): Check => ({ code, status: "ok", message, mend: null });
export const warning: Fault = (code, message, mend) => ({ code, status: "warning", message, mend });
export const problem: Fault = (code, message, mend) => ({ code, status: "problem", message, mend });

/** Whatever stops an examination is itself a result, so that the others still run. */
export async function examine(code: string, checks: () => Promise<Check[]>): Promise<Check[]> {
  try {
    return await checks();
  } catch (error) {
    if (error instanceof InputError) return [problem(code, `${error.place}: ${error.problem}`, error.mend)];
    const name = error instanceof CannotOpen ? error.reason : error instanceof Error ? error.name : "";
    const denied = /AccessDenied|Authoriz/.test(name);
    const mend = denied
      ? "Your own credentials were refused. docs/deploy.md lists the permissions that doctor needs."
      : "Check the location, and for AWS your credentials and region (AWS_PROFILE, AWS_REGION).";
    return [problem(denied ? "permissions" : code, `The ${code} check could not run: ${messageOf(error)}`, mend)];
  }
}
