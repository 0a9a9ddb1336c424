import { setFlagsFromString } from "node:v8";

/** Fits V8's garbage collector to work that goes through a large fleet an hour or a day at a time. */
export function tuneHeap(): void {
  // Once one hour's records have outlived a collection, V8 would put all later ones among the long-lived objects.
  setFlagsFromString("--no-allocation-site-pretenuring");
  // By default, the heap may grow to four times what is in use before it is collected.
  setFlagsFromString("--heap-growing-percent=25");
}
