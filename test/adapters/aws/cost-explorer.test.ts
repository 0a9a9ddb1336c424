import { expect, test } from "vitest";
import { CostExplorerApi } from "../../../lib/adapters/aws/cost-explorer.js";
import { DOLLAR, sumBy } from "../../../lib/core/money.js";
import { HOUR, startOf } from "../../../lib/core/time.js";
import { MemoryStore } from "../../support/memory-store.js";
import { failure, json } from "./endpoint.js";
import { scripted } from "./scripted.js";

const NOW = startOf("2027-01-03");
const page = (usageType: string, Amount: string, NextPageToken?: string) => ({
  GroupDefinitions: ["USAGE_TYPE", "RECORD_TYPE"].map((Key) => ({ Type: "DIMENSION", Key })),
  ResultsByTime: [
    {
      TimePeriod: { Start: "2026-12-01", End: "2027-01-01" },
      Groups: [{ Keys: [usageType, "Usage"], Metrics: { NetAmortizedCost: { Amount, Unit: "USD" } } }],
    },
  ],
  NextPageToken,
});

async function world() {
  const aws = await scripted({
    ce: ({ input }) =>
      json(input.NextPageToken ? page("BoxUsage:g5.xlarge", "20") : page("BoxUsage:p5.48xlarge", "100", "next")),
  });
  const store = new MemoryStore();
  const total = async (now = NOW, accounts = ["111122223333"], month = "2026-12") => {
    const groups = await new CostExplorerApi(store, now).costs(month, accounts);
    return groups && sumBy(groups, (group) => group.amount) / DOLLAR;
  };
  return { aws, total, requests: () => aws.asked("GetCostAndUsage") };
}

test("asks for the whole month of the same accounts, net amortized, and adds up every page", async () => {
  const { total, requests } = await world();
  expect(await total()).toBe(120n);
  expect(requests()[0].region).toBe("us-east-1");
  expect(requests()[0].input).toMatchObject({
    TimePeriod: { Start: "2026-12-01", End: "2027-01-01" },
    Metrics: ["NetAmortizedCost"],
    GroupBy: [{ Key: "USAGE_TYPE" }, { Key: "RECORD_TYPE" }],
    Filter: { Dimensions: { Key: "LINKED_ACCOUNT", Values: ["111122223333"] } },
  });
});

test("asks four times in a day of hourly runs, and again for other accounts", async () => {
  const { total, requests } = await world();
  for (let hour = 0; hour < 24; hour++) expect(await total(NOW + hour * HOUR)).toBe(120n);
  expect(requests()).toHaveLength(4 * 2);
  await total(NOW + 23 * HOUR, ["444455556666"]);
  expect(requests()).toHaveLength(5 * 2);
});

test("starts from the first page when the data changes between pages, and waits out throttling", async () => {
  const { aws, total } = await world();
  aws.once("GetCostAndUsage", (request) => failure(request, 400, "LimitExceededException"));
  aws.once("GetCostAndUsage", (request, usual) => usual(request));
  aws.once("GetCostAndUsage", (request) => failure(request, 400, "BillExpirationException"));
  expect(await total()).toBe(120n);
});

test("has no figure, rather than $0, before it has data and beyond its history", async () => {
  const { aws, total, requests } = await world();
  aws.once("GetCostAndUsage", (request) => failure(request, 400, "DataUnavailableException"));
  expect(await total()).toBeNull();
  aws.once("GetCostAndUsage", () => json({ ResultsByTime: [{ Groups: [] }] }));
  expect(await total(NOW + 6 * HOUR)).toBeNull();
  expect(await total(NOW, undefined, "2025-11")).toBeNull();
  expect(requests()).toHaveLength(2);
});

test("tells a denial apart from a failure", async () => {
  const { aws, total } = await world();
  aws.once("GetCostAndUsage", (request) => failure(request, 400, "AccessDeniedException", "User not enabled"));
  await expect(total()).rejects.toMatchObject({ name: "CostExplorerDenied", message: "User not enabled" });
  aws.once("GetCostAndUsage", (request) => failure(request, 400, "ValidationException"));
  await expect(total()).rejects.toMatchObject({ name: "ValidationException" });
});
