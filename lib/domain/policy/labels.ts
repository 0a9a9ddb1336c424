import { remembered } from "../../core/collections.js";

export type Labels = Readonly<Record<string, string>>;

/** A label key as kube-state-metrics spells it, without its `label_` prefix. It cannot be undone. */
export function mangle(key: string): string {
  return key
    .replace(/[^a-zA-Z0-9_]/g, "_")
    .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
    .toLowerCase();
}

/** Makes a reader for one label, which finds it under its own key or its mangled one. */
export const labelReader = remembered((key: string) => {
  const mangled = mangle(key);
  return (labels: Labels): string | undefined => {
    const value = labels[key] ?? labels[mangled];
    return typeof value === "string" && value !== "" ? value : undefined;
  };
});

/** Makes a test for a name, or for a pattern in which `*` stands for any text. No pattern matches everything. */
export function matcher(pattern: string | undefined): (name: string | null | undefined) => boolean {
  if (pattern === undefined) return () => true;
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return (name) => name === pattern;
  return (name) => {
    if (typeof name !== "string" || !name.startsWith(first)) return false;
    let from = first.length;
    for (const part of parts) {
      const found = name.indexOf(part, from);
      if (found < 0) return false;
      from = found + part.length;
    }
    return name.length - from >= last.length && name.endsWith(last);
  };
}

/** Makes a test that every one of the wanted labels is there. Values may be patterns. */
export function labelsMatcher(wanted: Labels): (labels: Labels) => boolean {
  const tests = Object.entries(wanted).map(([key, value]) => ({ read: labelReader(key), matches: matcher(value) }));
  return (labels) => tests.every(({ read, matches }) => matches(read(labels)));
}
