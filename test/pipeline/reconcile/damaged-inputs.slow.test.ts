// A sound month on disk, and ways to damage one of its inputs.

import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../../lib/core/errors.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { charges, Fleet, hours, put, scratchFolder } from "../../support/fleet.js";
import { MemoryStore } from "../../support/memory-store.js";

const HOURS = hours(22, 27);
const CHUNKS = 3;

/** Two clusters on EC2 and an owned one, over midnight, with a shared service and charges that follow usage. */
function soundMonth(basis) {
  const teams = Object.fromEntries(["search", "ads", "lab", "gateway", "platform"].map((team) => [team, {}]));
  const rateCards = [{ cluster: "dc1", gpuHour: 2, from: "2026-10-01T22:00Z", until: "2026-10-02T03:00Z" }];
  const fleet = new Fleet({ basis, teams, rateCards, shared: [{ team: "gateway", by: "requests" }] })
    .node("one", { cost: 40, hours: HOURS })
    .node("two", { cost: 24, hours: HOURS })
    .node("three", { cost: 56, hours: HOURS, cluster: "eu" })
    .list("owned", { hours: HOURS, cluster: "dc1", provider_id: undefined })
    .pod("search", "one", { cards: 5, hours: HOURS, util: 80 })
    .pod("gateway", "one", { cards: 2, hours: HOURS, util: 30 })
    .pod("ads", "two", { cards: 8, hours: HOURS, util: 60 })
    .pod("ads", "three", { cards: 3, hours: HOURS, cluster: "eu", util: 20 })
    .pod("lab", "owned", { cards: 4, hours: HOURS, cluster: "dc1", util: 70 });
  fleet.units = [
    ["2026-10-01", "gateway", "search", "requests", 300],
    ["2026-10-02", "gateway", "ads", "requests", 100],
  ];
  fleet.write();
  const size = fleet.rows.length / CHUNKS;
  for (let chunk = 0; chunk < CHUNKS; chunk++) {
    put(
      join(fleet.root, `cur/report-0000${chunk + 1}.csv`),
      fleet.csv(fleet.rows.slice(chunk * size, (chunk + 1) * size)),
    );
  }
  return fleet;
}

const choose = (items, at) => items[Math.floor(at * items.length)];

function rewrite(path, change) {
  const bytes = readFileSync(path);
  const changed = change(String(path.endsWith(".gz") ? gunzipSync(bytes) : bytes));
  writeFileSync(path, path.endsWith(".gz") ? gzipSync(changed) : changed);
}

/** Gives `change` each row of a table, or each record of an export, and the name of one column. */
function inColumn(path, at, change) {
  rewrite(path, (text) => {
    const isCsv = path.endsWith(".csv");
    const rows = isCsv
      ? parse(text, { columns: true })
      : text
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line));
    const column = choose(Object.keys(rows[0]), at);
    const changed = rows.map(({ [column]: cell, ...rest }) => ({ ...rest, ...change(column, cell) }));
    return isCsv ? stringify(changed, { header: true }) : changed.map((row) => `${JSON.stringify(row)}\n`).join("");
  });
}

const copyName = (path) => (statSync(path).isDirectory() ? `${path}-copy` : path.replace(/(\.[a-z.]+)$/, " (1)$1"));

/** For a file or a folder. */
const TO_ANY = {
  drop: (path) => rmSync(path, { recursive: true }),
  repeat: (path) => cpSync(path, copyName(path), { recursive: true }),
  rename: (path) => renameSync(path, copyName(path)),
};

const TO_FILES = {
  "cut off": (path, at) => writeFileSync(path, readFileSync(path).subarray(0, at * statSync(path).size)),
  "cut off at a line's end": (path, at) =>
    rewrite(path, (text) => text.slice(0, text.lastIndexOf("\n", at * (text.length - 2)) + 1)),
  empty: (path) => writeFileSync(path, ""),
  "repeat its rows": (path) => rewrite(path, (text) => text + text),
  "drop a column": (path, at) => inColumn(path, at, () => ({})),
  "rename a column": (path, at) => inColumn(path, at, (column, cell) => ({ [`old_${column}`]: cell })),
};

/** Nothing else in the inputs shows that a units file once had more rows, or how often each was meant. */
const isBeyondTelling = (target, how) => target.startsWith("units") && /cut off|its rows/.test(how);

const unit = fc.integer({ min: 0, max: 999 }).map((each) => each / 1000);

async function checkDamagedInputs(basis) {
  const fleet = soundMonth(basis);
  const sound = fleet.root;
  const statementIn = async (root) => {
    const damaged = Object.assign(new Fleet(fleet.policy), { rows: fleet.rows });
    Object.defineProperty(damaged, "root", { value: root });
    return statementJson((await damaged.run({ store: new MemoryStore() })).statement);
  };
  const expected = await statementIn(sound);
  expect(expected.findings).toEqual([]);

  const paths = readdirSync(sound, { recursive: true })
    .map(String)
    .filter((path) => path.includes("/"))
    .sort();
  const kinds = [/^cur/, /^units/, /cluster=\w+$/, /(date|hour)=[\d-]+$/, /nodes\./, /pods\./, /dcgm\./];
  const damages = kinds.map((kind) => {
    const targets = paths.filter((path) => kind.test(path));
    const ways = Object.keys(statSync(join(sound, targets[0])).isDirectory() ? TO_ANY : { ...TO_ANY, ...TO_FILES });
    return fc.record({ target: fc.constantFrom(...targets), how: fc.constantFrom(...ways), at: unit });
  });
  const root = join(scratchFolder(), "damaged");
  const property = fc.asyncProperty(fc.oneof(...damages), async ({ target, how, at }) => {
    fc.pre(!isBeyondTelling(target, how));
    rmSync(root, { recursive: true, force: true });
    cpSync(sound, root, { recursive: true });
    ({ ...TO_ANY, ...TO_FILES })[how](join(root, target), at);
    const statement = await statementIn(root).catch((error) => {
      if (!(error instanceof InputError)) throw error;
    });
    if (statement?.findings.length === 0) expect(charges(statement)).toEqual(charges(expected));
  });
  await fc.assert(property, { endOnFailure: true, seed: 2, numRuns: Number(process.env.DAMAGES ?? 100) });
}

test.each(["requests", "usage"])(
  "by %s, with one input damaged, each team's charge stays the same or the run says that something is wrong",
  checkDamagedInputs,
  1_800_000,
);
