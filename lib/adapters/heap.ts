import { setFlagsFromString } from "node:v8";

/**
 * Fits V8's garbage collector to work that goes through a large fleet an hour or a day at a time.
 *
 * @param growthPercent By how much the heap may outgrow what is in use before it is collected. V8's own choice is up to
 * 300. Less takes more time and less memory.
 */
export function tuneHeap(growthPercent: number): void {
  // Once one hour's records have outlived a collection, V8 would put all later ones among the long-lived objects.
  setFlagsFromString("--no-allocation-site-pretenuring");
  setFlagsFromString(`--heap-growing-percent=${growthPercent}`);
}
