import { CannotOpen } from "../../store/object-store.js";

/** Whether AWS refused a call for lack of permission. Each service has a name of its own for that. */
export function isDenied(error: unknown): boolean {
  const name = error instanceof CannotOpen ? error.reason : error instanceof Error ? error.name : "";
  return /AccessDenied|[Aa]uthoriz/.test(name);
}
