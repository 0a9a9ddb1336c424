import { InputError } from "../../core/errors.js";
import { escapedForPattern } from "../../core/input/text.js";
import type { Labels } from "../../domain/policy/labels.js";

/** A query that has the list twice stays under the 16 KB that VictoriaMetrics allows. */
const BATCH_CHARS = 6000;

const MATCHER = /\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*(?:"((?:[^"\\]|\\.)*)"|'([^'\\]*)'|([^\s,"'{}~=]+))\s*(?:,|$)/gy;

/** Reads label matchers as people write them, with or without braces and quotes, into PromQL. */
export function parseSelector(text: string, flag = "--selector"): string[] {
  const inner = text.trim().replace(/^\{(.*)\}$/s, "$1");
  const matches = [...inner.matchAll(MATCHER)];
  if (matches.map(([whole]) => whole).join("") !== inner) {
    throw new InputError(flag, `${text} is not a list of label matchers.`, 'Write it as cluster="prod".');
  }
  return matches.map(([, label, operator, quoted, single, bare]) => {
    return `${label}${operator}${quoted === undefined ? JSON.stringify(single ?? bare) : `"${quoted}"`}`;
  });
}

/** Matches a label that has exactly one of these values. */
export function oneOf(label: string, values: Iterable<string>): string {
  const escaped = Array.from(new Set(values), escapedForPattern);
  return `${label}=~${JSON.stringify(escaped.join("|"))}`;
}

/** Cuts a list of names into runs that fit one matcher, so that answers stay small whatever the cluster's size. */
export function batches(names: Iterable<string>, most: number): string[][] {
  const all: string[][] = [];
  let chars = 0;
  for (const name of new Set(names)) {
    const last = all.at(-1);
    chars += name.length + 1;
    if (last && last.length < most && chars <= BATCH_CHARS) {
      last.push(name);
    } else {
      all.push([name]);
      chars = name.length;
    }
  }
  return all;
}

/**
 * A label as kube-state-metrics wrote it. Without `honor_labels`, Prometheus moves one that clashes with
 * the target's own to `exported_<name>`, and the plain name then describes kube-state-metrics's pod.
 */
export function originalLabel(labels: Labels, name: string): string {
  return labels[`exported_${name}`] ?? labels[name] ?? "";
}

/** Both spellings of each label, for a `by` clause. */
export function bothSpellings(...names: string[]): string {
  return names.flatMap((name) => [name, `exported_${name}`]).join(",");
}

/** The name under which these series carry a label, for matching others from the same source. */
export function spellingIn(series: readonly { labels: Labels }[], name: string): string {
  return series.some(({ labels }) => labels[`exported_${name}`]) ? `exported_${name}` : name;
}
