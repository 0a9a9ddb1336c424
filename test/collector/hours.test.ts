import { describe, expect, it, vi } from "vitest";
import { FolderStore } from "../../lib/adapters/local/folder-store.js";
import { collectHours } from "../../lib/collector/collect-hours.js";
import { ClusterExports } from "../../lib/collector/hour-files.js";
import { hoursWanted } from "../../lib/collector/hours-wanted.js";
import { EndpointDown } from "../../lib/collector/http.js";
import { Unobserved } from "../../lib/collector/observation.js";
import { Progress } from "../../lib/collector/progress.js";
import { at, scratch } from "./exports.js";

const EMPTY = { nodes: [], pods: [], dcgm: [], quotas: [] };
const hourOf = (instant) => (instant - at("00:00")) / 3600;

describe("the hours to collect", () => {
  const wanted = (clocks) => {
    const times = Object.fromEntries(
      Object.entries({ asOf: "12:06", ...clocks }).map(([flag, clock]) => [flag, at(clock)]),
    );
    return hoursWanted({ catchUp: 3 * 3600, ...times }).hours.map(hourOf);
  };

  it.each([
    [{}, [9, 10, 11]],
    [{ asOf: "12:01" }, [8, 9, 10]],
    [{ hour: "10:45" }, [10]],
    [{ hour: "11:00", asOf: "12:00" }, [11]],
    [{ from: "09:00", until: "11:00" }, [9, 10]],
    [{ from: "09:30", until: "10:30" }, [9, 10]],
    [{ from: "10:00" }, [10, 11]],
    [{ from: "10:00", until: "23:00" }, [10, 11]],
  ])("for %j are %j", (clocks, hours) => {
    expect(wanted(clocks)).toEqual(hours);
  });

  it.each([
    [{ hour: "12:00" }, "has not ended"],
    [{ from: "10:00", until: "10:00" }, "not after --from"],
    [{ until: "10:00" }, "Add --from"],
    [{ from: "-90000:00" }, "Check the year"],
  ])("for %j are refused", (clocks, message) => {
    expect(() => wanted(clocks)).toThrow(message);
  });
});

describe("collecting hours", () => {
  async function collect(read, store = new FolderStore(scratch())) {
    const report = new Progress("prod", "", () => {});
    const hours = ["09:00", "10:00", "11:00"].map(at);
    await collectHours({ hours, skipExisting: true, requiredFrom: 0 }, read, new ClusterExports(store, "prod"), report);
    return report.toJSON().hours.map(({ status }) => status);
  }

  it("writes the newest first, and each hour's nodes last", async () => {
    const store = new FolderStore(scratch());
    const put = vi.spyOn(store, "put");
    await collect(async () => EMPTY, store);
    expect(put.mock.calls.slice(0, 4).map(([key]) => key)).toEqual(
      ["quotas", "dcgm", "pods", "nodes"].map((kind) => `cluster=prod/date=2026-10-05/hour=11/${kind}.jsonl.gz`),
    );
  });

  it("leaves hours that are there in any format, and redoes one that is half written", async () => {
    const store = new FolderStore(scratch());
    for (const file of ["09/nodes.csv", "09/pods.csv.gz", "10/pods.jsonl.gz"]) {
      await store.put(`cluster=prod/date=2026-10-05/hour=${file}`, "");
    }
    expect(await collect(async () => EMPTY, store)).toEqual(["present", "written", "written"]);
  });

  it("goes on past an hour that is unobserved or fails", async () => {
    const read = vi
      .fn()
      .mockRejectedValueOnce(new Unobserved("gap"))
      .mockRejectedValueOnce(new Error("warned"))
      .mockResolvedValue(EMPTY);
    expect(await collect(read)).toEqual(["written", "failed", "unobserved"]);
  });

  it("asks no more of a server that cannot be reached", async () => {
    const read = vi.fn().mockRejectedValue(new EndpointDown("refused"));
    expect(await collect(read)).toEqual(["failed", "failed", "failed"]);
    expect(read).toHaveBeenCalledOnce();
  });

  it("writes no nodes file after another file is refused", async () => {
    const store = new FolderStore(scratch());
    const put = store.put.bind(store);
    vi.spyOn(store, "put").mockImplementation((key, body) =>
      key.includes("pods") ? Promise.reject(new Error("full")) : put(key, body),
    );
    expect(await collect(async () => EMPTY, store)).toEqual(["failed", "failed", "failed"]);
    expect((await store.list("")).map(({ key }) => key.split("/").at(-1))).toEqual([
      "dcgm.jsonl.gz",
      "quotas.jsonl.gz",
    ]);
  });
});
