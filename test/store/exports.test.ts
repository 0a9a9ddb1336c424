import { rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { awsSource } from "../../lib/adapters/sql/aws-source.js";
import { exportKey } from "../../lib/store/export-keys.js";
import { CannotOpen } from "../../lib/store/object-store.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { charges, Fleet, finding, put } from "../support/fleet.js";
import { inMemory } from "../support/memory-fleet.js";
import { MemoryStore } from "../support/memory-store.js";
import { statedBill } from "../support/stated-bill.js";
import { OCT, reconciled } from "../support/two-nodes.js";

/** search fills prod's node and ads fills eu's, for two hours at $80. */
function twoClusters(policy = {}) {
  const hours = [0, 1];
  return new Fleet(policy)
    .node("one", { cost: 80, hours })
    .node("two", { cost: 80, hours, cluster: "eu" })
    .pod("search", "one", { cards: 8, hours })
    .pod("ads", "two", { cards: 8, hours, cluster: "eu" });
}

const ONE_HOUR_LOST = { search: { gpu: 160 }, ads: { gpu: 80 }, platform: { unobserved: 80 } };

describe("one cluster's bad file costs that cluster's hour alone", () => {
  const loop = (path) => {
    rmSync(path, { recursive: true });
    symlinkSync(path, path);
  };

  test.each([
    ["a gzip with no bytes", (path) => put(path, ""), "the file has no bytes"],
    ["a link to itself", loop, "its links form a loop"],
    ["a folder that is a link to itself", (path) => loop(dirname(path)), "its links form a loop"],
    [
      "a value nested too deeply to print",
      (path) => put(path, `{"start":${"[".repeat(1e5)}${"]".repeat(1e5)}}`),
      "hour=01/pods",
    ],
    [
      "a node that is listed without end",
      (path) => put(path.replace("pods", "nodes"), gzipSync('{"node":"two"}\n'.repeat(1001))),
      "lists the node two 1,001 times",
    ],
  ])("%s", async (_, damage, problem) => {
    const fleet = twoClusters().write();
    damage(fleet.exportPath("eu", 1, "pods"));
    const statement = statementJson((await fleet.run({ bills: [awsSource(statedBill(fleet))] })).statement);
    expect(charges(statement)).toEqual(ONE_HOUR_LOST);
    expect(finding(statement, "bad-export").message).toContain(problem);
  });

  function refusing(fleet, error) {
    const exports = new MemoryStore(fleet.exportFiles());
    exports.before = async (call, key) => {
      if (call === "get" && key === exportKey("eu", fleet.instant(1), "nodes")) throw error;
    };
    return { exports };
  }

  test("an object that is refused, and only until it opens", async () => {
    const fleet = inMemory(twoClusters());
    const statement = await reconciled(fleet, OCT, refusing(fleet, new CannotOpen("there", "AccessDenied")));
    expect(charges(statement)).toEqual(ONE_HOUR_LOST);
    expect(charges(await reconciled(fleet, OCT))).toEqual({ search: { gpu: 160 }, ads: { gpu: 160 } });
  });

  test("but a failure that may pass stops the run", async () => {
    const fleet = inMemory(twoClusters());
    await expect(reconciled(fleet, OCT, refusing(fleet, new Error("socket hang up")))).rejects.toThrow(
      "socket hang up",
    );
  });
});
