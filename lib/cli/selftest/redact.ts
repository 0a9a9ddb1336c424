// Takes out of a self-test's points whatever tells whose they are, or what is spent.

import { deployedPolicy } from "../../adapters/aws/deployment.js";
import { splitS3Url } from "../../adapters/aws/s3-url.js";
import { largestFirst, present } from "../../core/collections.js";
import { escapedForPattern } from "../../core/input/text.js";
import type { Deployment } from "../../store/deployment.js";

/** In order: each is looked for in what the earlier ones have left. */
const PATTERNS: readonly (readonly [RegExp, string])[] = [
  [/\b[a-z][a-z0-9]*:\/\/[^\s'"]*[^\s'".,:)]/g, "<url>"],
  [/\barn:([\w-]+):([\w-]+):[^\s'"]*[^\s'".,:)]/g, "<arn of $2>"],
  [/[^\s"(<]+@[\w.-]*\w/g, "<address>"],
  [/\b\d{12}\b/g, "<account>"],
  // The digest of an address, from which it could be guessed.
  [/\b[0-9a-f]{12}\b/g, "<id>"],
  [/-?\$\d[\d,]*(\.\d+)?/g, "<amount>"],
  [/\b(i|cr|vol|o)-[0-9a-z]+\b/g, "<id>"],
  [/\+\d{7,15}\b/g, "<phone>"],
  [/\bteam:[^\s,)]+/g, "<team>"],
];

/** @param others Names that the deployment's record lacks, such as those of clusters that it does not list. */
export function redactor(deployment: Deployment, others: readonly string[]): (text: string) => string {
  const { bill, stack, resources, clusters } = deployment;
  const policy = deployedPolicy(deployment);
  const names = present([
    ...[stack, resources?.metricNamespace, resources?.database, bill.workGroup, bill.database],
    ...[!bill.ownExport && bill.table, splitS3Url(bill.location).bucket, ...Object.values(bill.partitions)],
    ...Object.keys(policy.teams).filter((team) => team !== "platform"),
    ...clusters,
    ...others,
  ]).filter(Boolean);
  const alternatives = largestFirst(names, ({ length }) => length).map(escapedForPattern);
  const named = new RegExp(`(?<![\\p{L}\\p{N}<])(${alternatives.join("|")})(?![\\p{L}\\p{N}>])`, "giu");
  return (text) =>
    PATTERNS.reduce((left, [pattern, mark]) => left.replace(pattern, mark), text).replace(named, "<name>");
}
