import { distance } from "fastest-levenshtein";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import * as z from "zod";
import { isRecord, mapValues } from "../collections.js";
import { InputError, messageOf } from "../errors.js";
import { oneLine } from "./text.js";

export type Path = readonly PropertyKey[];

/** A checked settings file, and a way to blame one of its keys for a mistake that the schema cannot see. */
export interface Settings<T> {
  readonly value: T;
  /** What the file says, before the schema has filled in or converted anything. */
  readonly written: unknown;
  mistake(path: Path, problem: string, mend: string): InputError;
}

const MAX_SETTINGS_BYTES = 4 * 2 ** 20;

/** Reads YAML or JSON against a schema. A mistake names its line and key, and an unknown key the nearest known one. */
export function parseSettings<S extends z.ZodType>(
  source: string,
  place: string,
  schema: S,
  reference: string,
): Settings<z.output<S>> {
  if (source.length > MAX_SETTINGS_BYTES)
    throw new InputError(place, "the file is over 4 MiB.", "Name the right file.");
  const lineCounter = new LineCounter();
  const document = parseDocument(tidied(source), { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });
  const placeOf = (offset: number): string => `${place}, line ${lineCounter.linePos(offset).line}`;
  const mistake = (path: Path, problem: string, mend: string): InputError =>
    new InputError(placeOf(offsetOf(document, path)), `${path.length ? `${nameOf(path)}: ` : ""}${problem}.`, mend);

  const [syntax] = document.errors;
  if (syntax) {
    const problem = `this is not valid YAML: ${syntax.message}.`;
    throw new InputError(placeOf(syntax.pos[0]), problem, "Check the indentation (spaces, not tabs) and the quotes.");
  }
  const written = valuesOf(document, place);
  const result = schema.safeParse(written, { reportInput: true });
  if (result.success) return { value: result.data, written, mistake };

  const issues = result.error.issues.flatMap(innermost);
  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  if (unknown) {
    const [key = ""] = unknown.keys;
    const known = keysAt(schema, unknown.path);
    const nearest = nearestOf(key, known);
    const mend = nearest ? `Did you mean "${nearest}"?` : `The keys here are: ${known.join(", ")}.`;
    throw mistake([...unknown.path, key], "unknown key", mend);
  }
  const [issue] = issues;
  throw mistake(issue?.path ?? [], issue ? problemOf(issue) : "not valid", `See ${reference} for what it takes.`);
}

/** Text that is pasted from a page can be laid out with no-break spaces, and the parser ends no line at a lone CR. */
function tidied(source: string): string {
  return source
    .replace(/\r(?!\n)/g, "\n")
    .replace(/(?:^|[:-])[ \u00a0]+/gm, (layout) => layout.replaceAll("\u00a0", " "));
}

/** The candidate that `word` is most likely a slip for. */
export function nearestOf(word: string, candidates: readonly string[]): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");
  const gap = (candidate: string): number => distance(plain(word.slice(0, 100)), plain(candidate));
  const [best] = candidates.toSorted((a, b) => gap(a) - gap(b));
  return best !== undefined && gap(best) <= Math.max(2, best.length / 2) ? best : undefined;
}

/** A number written with leading zeros is an id, such as the cost center 0042, so it stays text. */
export function keepLeadingZeros(document: Document): void {
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number" && /^0\d+$/.test(node.source ?? "")) node.value = node.source;
    },
  });
}

/** What a valid file says, with each default of its schema written out as a user would write it. */
export function withDefaults(schema: z.core.$ZodType, written: unknown): unknown {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return withDefaults(schema.unwrap(), written ?? schema.def.defaultValue);
  }
  if (schema instanceof z.ZodOptional) return withDefaults(schema.unwrap(), written);
  if (schema instanceof z.ZodPipe) return withDefaults(schema.in, written);
  if (schema instanceof z.ZodUnion)
    return schema.options.reduce((value, option) => withDefaults(option, value), written);
  if (schema instanceof z.ZodArray && Array.isArray(written))
    return written.map((each) => withDefaults(schema.element, each));
  if (!isRecord(written)) return written;
  if (schema instanceof z.ZodRecord) return mapValues(written, (each) => withDefaults(schema.valueType, each));
  return schema instanceof z.ZodObject
    ? mapValues(schema.shape, (each, key) => withDefaults(each, written[key]))
    : written;
}

/** An empty value is an absent one, and text that runs over several lines is one line. */
function valuesOf(document: Document, place: string): unknown {
  keepLeadingZeros(document);
  const withoutNulls = (value: unknown, depth: number): unknown => {
    if (depth > 30) throw new Error("it nests too deeply");
    if (Array.isArray(value)) return value.map((item) => withoutNulls(item, depth + 1));
    if (!isRecord(value)) return typeof value === "string" ? oneLine(value) : (value ?? undefined);
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [oneLine(key), withoutNulls(item, depth + 1)]),
    );
  };
  try {
    return withoutNulls(document.toJS(), 0) ?? {};
  } catch (error) {
    throw new InputError(place, `this is not valid YAML: ${messageOf(error)}.`, "Check its anchors and aliases.");
  }
}

/** Of a union's alternatives, the one whose shape fitted has the useful complaint. */
function innermost(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code === "invalid_key") return issue.issues.map((inner) => ({ ...inner, path: issue.path }));
  if (issue.code !== "invalid_union") return [issue];
  const inner = issue.errors.flat().filter((each) => each.path.length > 0 || each.code === "unrecognized_keys");
  if (inner.length === 0) return [issue];
  return inner.flatMap((each) => innermost({ ...each, path: [...issue.path, ...each.path] }));
}

function problemOf(issue: z.core.$ZodIssue): string {
  const wrongType = issue.code === "invalid_type" || issue.code === "invalid_union";
  if (wrongType && issue.input === undefined) return "this is required";
  const problem = issue.message.replace(/^Invalid (input|option): /, "");
  const shown = issue.code !== "custom" && typeof issue.input !== "object" && issue.input !== undefined;
  return shown ? `${problem} (it is ${JSON.stringify(issue.input).slice(0, 80)})` : problem;
}

function keysAt(schema: z.core.$ZodType, path: Path): string[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return keysAt(schema.unwrap(), path);
  }
  if (schema instanceof z.ZodPipe) return keysAt(schema.in, path);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  const [step, ...rest] = path;
  if (step === undefined) return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  return schema instanceof z.ZodObject ? keysAt(schema.shape[String(step)], rest) : [];
}

/** Where the deepest part of the path that the file has begins. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const marker = pair?.key ?? node;
    if (isNode(marker)) offset = marker.range?.[0] ?? offset;
  }
  return offset;
}

function nameOf(path: Path): string {
  return path
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`))
    .join("")
    .slice(1);
}
