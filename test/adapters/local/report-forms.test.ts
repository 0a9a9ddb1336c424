import { join } from "node:path";
import { crc32, deflateRawSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { openDuckDbBill } from "../../../lib/adapters/local/duckdb-bill.js";
import { findReportFiles } from "../../../lib/adapters/local/report-files.js";
import { allRows } from "../../../lib/adapters/sql/aws-source.js";
import { billScope } from "../../../lib/domain/bill/aws/scope.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { Fleet, put, scratchFolder } from "../../support/fleet.js";

async function gpuRows(path, policy = "") {
  const bill = await openDuckDbBill(path);
  return allRows(bill.query("gpu-rows", billScope(parsePolicy(policy), "2026-10"))).finally(() => bill.close());
}

/** Each instance's tags are one of these cells. */
async function tagsRead(column, cells, policy = "") {
  const fleet = new Fleet();
  for (const [index, cell] of cells.entries()) fleet.bill(`n${index}`, { cost: index + 1 }).rows.at(-1)[column] = cell;
  const rows = await gpuRows(put(join(scratchFolder(), "report.csv"), fleet.csv()), policy);
  return rows.sort((a, b) => a.cost - b.cost).map((row) => row.team_tag ?? row.cluster_tag);
}

describe("tags", () => {
  test("a team's is read in any letter case, and the policy's own spelling wins", async () => {
    const keys = ["user_team", "user_Team", "user_t_e_a_m", "user:TEAM", "user_steam"];
    const cells = [...keys.map((key) => ({ [key]: "lab" })), { user_Team: "a", user_team: "lab" }];
    expect(await tagsRead("resource_tags", cells)).toEqual(["lab", "lab", "lab", "lab", null, "lab"]);
  });

  test("and in the `tags` column, where an account's tag is not a resource's", async () => {
    const keys = [
      "resourceTags/user:CostCenter",
      "resourceTags/user:costcenter",
      "resourceTags/COST-CENTER",
      "accountTag/CostCenter",
    ];
    const cells = keys.map((key) => ({ [key]: "lab" }));
    expect(await tagsRead("tags", cells, "teamLabel: CostCenter")).toEqual(["lab", "lab", "lab", null]);
  });

  test("a map may be as Athena writes it, and a managed node group's tag names its cluster", async () => {
    const cells = [
      "{user_team=lab}",
      '{user_note=a, "b" \\c, user_team=R&D, east, user_z=}',
      "{user_eks_cluster_name=prod}",
      "{}",
    ];
    expect(await tagsRead("resource_tags", cells)).toEqual(["lab", "R&D, east", "prod", null]);
  });
});

/** A zip archive of some files, deflated. */
function zip(files) {
  const numbers = (...pairs) =>
    Buffer.concat(pairs.map(([value, size]) => Buffer.from(new Uint32Array([value]).buffer, 0, size)));
  const [bodies, index] = [[], []];
  for (const [name, text] of Object.entries(files)) {
    const packed = deflateRawSync(text);
    const header = numbers(
      [20, 2],
      [0, 2],
      [8, 2],
      [0, 4],
      [crc32(text), 4],
      [packed.length, 4],
      [text.length, 4],
      [name.length, 2],
      [0, 2],
    );
    const offset = Buffer.concat(bodies).length;
    index.push(Buffer.from("PK\x01\x02\x14\0"), header, Buffer.alloc(10), numbers([offset, 4]), Buffer.from(name));
    bodies.push(Buffer.from("PK\x03\x04"), header, Buffer.from(name), packed);
  }
  const [body, directory, count] = [Buffer.concat(bodies), Buffer.concat(index), Object.keys(files).length];
  const end = numbers([0, 4], [count, 2], [count, 2], [directory.length, 4], [body.length, 4], [0, 2]);
  return Buffer.concat([body, directory, Buffer.from("PK\x05\x06"), end]);
}

describe("a zipped report", () => {
  const csv = new Fleet().bill("n", { cost: 5 }).csv();
  const written = (bytes) => put(join(scratchFolder(), "report-1.csv.zip"), bytes);

  test("is read, as a file or in a folder", async () => {
    const path = written(zip({ "report-1.csv": csv, "__MACOSX/._report-1.csv": "junk" }));
    for (const given of [path, join(path, "..")]) expect(await gpuRows(given)).toMatchObject([{ cost: "50000000000" }]);
  });

  test.each([
    ["cut off", zip({ "report-1.csv": csv }).subarray(0, 90), "the zip archive is cut off or damaged"],
    ["with two reports", zip({ "a.csv": csv, "b.csv": csv }), "the zip archive holds several CSV files"],
    ["with a bad row", zip({ "a.csv": `${csv}x\n` }), "row 2 under the header"],
  ])("%s is refused by its own name", async (_, bytes, problem) => {
    const path = written(bytes);
    await expect(gpuRows(path)).rejects.toThrow(new RegExp(`^${path}.*${problem}`));
  });
});

test("a report that a spreadsheet has padded to 16,384 columns is read", async () => {
  const padded = new Fleet()
    .bill("n", { cost: 5 })
    .csv()
    .replaceAll("\n", `${",".repeat(16_370)}\n`);
  expect(await gpuRows(put(join(scratchFolder(), "report.csv"), padded))).toMatchObject([{ cost: "50000000000" }]);
});

describe("the reports of two payers, of one name", () => {
  const chunk = (payer, number = 1) => `${payer}/cur/data/BILLING_PERIOD=2026-10/cur-0000${number}.csv`;
  const found = async (chunks, listed) => {
    const root = scratchFolder();
    for (const key of chunks) put(join(root, key), "rows");
    const manifest = JSON.stringify({ dataFiles: listed.map((key) => `s3://bills/${key}`) });
    put(join(root, "a/cur/metadata/BILLING_PERIOD=2026-10/cur-Manifest.json"), manifest);
    return (await findReportFiles(root, () => true)).map(({ path }) => path.slice(root.length + 1));
  };

  test("are both read, and a manifest chooses among its own report's files alone", async () => {
    const chunks = [chunk("a"), chunk("a", 2), chunk("b"), chunk("b", 2)];
    expect(await found(chunks, [chunk("a")])).toEqual([chunk("a"), chunk("b"), chunk("b", 2)]);
  });

  test("an older version is left out whatever its folder is called, but not the other payer's", async () => {
    const version = (payer, name) => chunk(payer).replace("/cur-0", `/${name}/cur-0`);
    const chunks = [version("a", "first"), version("a", "second"), version("b", "first")];
    expect(await found(chunks, [chunks[1]])).toEqual(chunks.slice(1));
  });

  test("do not stand in for each other", async () => {
    await expect(found([chunk("b")], [chunk("a")])).rejects.toThrow("which is not in the folder");
  });

  test("must each have every chunk", async () => {
    const chunks = [chunk("a"), chunk("a", 2), chunk("b"), chunk("b", 3)];
    await expect(found(chunks, chunks.slice(0, 2))).rejects.toThrow(
      /b\/cur.*cur-00002: this part of the report is missing/,
    );
  });
});
