import * as z from "zod";
import { isDenied } from "../adapters/aws/denied.js";
import { InputError, messageOf } from "../core/errors.js";

export const checkSchema = z.object({
  /** Stable, for scripts. */
  code: z.string(),
  /** A problem makes statements wrong, late or unread. A warning makes them poorer, or will pass by itself. */
  status: z.enum(["ok", "warning", "problem"]),
  message: z.string(),
  mend: z.string().nullable(),
});
export type Check = z.infer<typeof checkSchema>;

export const ok = (code: string, message: string): Check => ({ code, status: "ok", message, mend: null });
export const warning = (code: string, message: string, mend: string | null): Check => ({
  code,
  status: "warning",
  message,
  mend,
});
export const problem = (code: string, message: string, mend: string): Check => ({
  code,
  status: "problem",
  message,
  mend,
});

export const REPORT_IT =
  "If the cause is not in your account, report it with the file that `selftest --report FILE` writes.";
const CALLER_DENIED = "Your own credentials were refused. docs/deploy.md lists the permissions that this needs.";
export const ROLE_DENIED =
  "The stack grants its roles what they need. If that role's policy was edited, restore it. Otherwise look for a " +
  "permissions boundary, or a bucket, key or organization policy, that denies this action.";

/** For a failure of which only the text is left. */
export function tellsOfDenial(failure: string): boolean {
  return /not authorized|access ?denied/i.test(failure);
}

/** Whatever stops an examination is itself a result, so that the others still run. */
function examiner(onDenial: (code: string, message: string) => Check, otherwise: string) {
  return async (code: string, checks: () => Promise<Check[]>): Promise<Check[]> => {
    try {
      return await checks();
    } catch (error) {
      if (error instanceof InputError) return [problem(code, `${error.place}: ${error.problem}`, error.mend)];
      const message = `The ${code} check could not run: ${messageOf(error)}`;
      return [isDenied(error) ? onDenial(code, message) : problem(code, message, otherwise)];
    }
  };
}

export const CHECK_ACCESS = "Check the location, and for AWS your credentials and region (AWS_PROFILE, AWS_REGION).";

export const examine = examiner((_, message) => problem("permissions", message, CALLER_DENIED), CHECK_ACCESS);

/** For what gpuledger works without the caller's seeing, so that being refused is only a warning. */
export const examineIfAllowed = examiner((code, message) => warning(code, message, CALLER_DENIED), CHECK_ACCESS);

/** For a point of a self-test, which fails if it cannot be tried. */
export const examinePoint = examiner((code, message) => problem(code, message, CALLER_DENIED), CHECK_ACCESS);

/** Within a function of the stack. */
export const examineAsRole = examiner((code, message) => problem(code, message, ROLE_DENIED), REPORT_IT);
