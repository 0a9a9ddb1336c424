import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { NO_NOTICES, statementMessages } from "../../lib/pipeline/mail/statement-messages.js";
import { writeDocuments, writePages } from "../../lib/pipeline/publish/pages.js";
import { Fleet, hours } from "../support/fleet.js";
import { recordedBill } from "../support/recorded-bill.js";
import { wholeRun } from "../support/whole-run.js";

const TEN = hours(10);

/**
 * One node of 8 GPUs at $80 an hour, for 10 hours. Alpha holds 4 at 25% ($400), bravo 2 at 100% ($200), and 2 are
 * idle ($200).
 */
export function twoTeams(policy = {}, { month = "2026-10", cost = 80, bravo = "bravo", row = {} } = {}) {
  const dcgm = { sm_active: 0.1, fb_used_mib: 20_000, fb_free_mib: 60_000 };
  const alpha = (pod, cards, labels) => ({ pod, cards, labels, hours: TEN, util: 25, dcgm, workload: `Job/${pod}` });
  return new Fleet(policy, month)
    .node("a", { cost, hours: TEN, row })
    .pod("alpha", "a", alpha("train", 3, { team: "alpha", project: "atlas" }))
    .pod("alpha", "a", alpha("try", 1, { team: "alpha", purpose: "experiment" }))
    .pod(bravo, "a", { pod: "serve", namespace: "serving", cards: 2, hours: TEN, util: 100 });
}

export const LIST_PRICE = { row: { list: 100 } };

export const CHARGEBACK = {
  mode: "chargeback",
  idle: { spread: "proportional" },
  teams: {
    alpha: { costCenter: "CC-1", unit: "Research", budget: 500 },
    bravo: { costCenter: "CC-2", unit: "Product" },
    platform: { costCenter: "CC-9" },
  },
};

/** A month under every charge rule that a policy can hold. */
export function everyRule() {
  const fleet = twoTeams(
    {
      mode: "chargeback",
      startDate: "2026-09-01",
      accounts: ["123456789012"],
      teams: {
        alpha: { costCenter: [{ id: "CC-1", until: "2026-10-15" }, { id: "CC-3" }], aliases: ["alfa"], budget: 500 },
        bravo: { costCenter: "CC-2", aliases: ["brv"] },
      },
      owners: [{ namespace: "serving", cluster: "prod", team: "bravo", until: "2026-12-01" }],
      idle: { weights: { alpha: 3, bravo: 1 } },
      host: { cpu: 0.03, memory: 0.02 },
      rate: "pool",
      timeSlicing: "slot",
      basis: "max",
      tolerance: 0.05,
      capacityBlocks: [
        { id: "cr-1", instanceType: "p5.48xlarge", instances: 1, fee: 100, team: "bravo", ...term("02", "03") },
      ],
      rateCards: [{ cluster: "lab", capexPerNode: 87_600, years: 1, opsPerNodeHour: 6, compareWith: "p5.48xlarge" }],
      reservations: [
        { team: "bravo", cluster: "prod", gpus: 3 },
        { team: "alpha", cluster: "lab", gpus: 1, headroom: true, from: "2026-10-01" },
      ],
      storage: [{ tag: "dataset", value: "images", team: "bravo" }],
      fixedCosts: [{ name: "Support contract", monthly: 90, weights: { alpha: 2, bravo: 1 } }],
      allowance: { labels: { purpose: "experiment" }, gpuHours: 5, to: "central", teams: { bravo: 50 } },
      shared: [{ team: "gateway", by: "tokens", among: ["alpha", "bravo"] }],
      products: [{ name: "chat", team: "bravo", metric: "requests", per: 1000, hostedPrice: 2 }],
      corrections: [{ month: "2026-10", from: "alpha", to: "bravo", amount: 42, reason: "node fault" }],
      statements: { organization: "Example Corp", disputes: { days: 5, contact: "finops@example.com" } },
    },
    LIST_PRICE,
  );
  fleet.list("own", { cluster: "lab", hours: TEN, provider_id: null, instance_type: null, gpus: 8 });
  fleet.pod("gateway", "own", { cluster: "lab", hours: TEN, cards: 2, util: 50 });
  fleet.units.push(
    ["2026-10-01", "gateway", "alpha", "tokens", 750],
    ["2026-10-01", "gateway", "bravo", "tokens", 250],
    ["2026-10-01", "chat", "", "requests", 100_000],
  );
  return fleet;
}

function term(from, until) {
  return { start: `2026-10-${from}`, end: `2026-10-${until}` };
}

/**
 * Reconciles the fleet in memory, writes its documents, and gives readers for them.
 * A bill with list prices, or a policy that chooses accounts, needs `sql`.
 */
export async function published(fleet, { all = false, sql = false, ...options } = {}) {
  const { store, run } = await wholeRun(fleet, { report: sql ? recordedBill(fleet.csv()) : undefined, ...options });
  return documentsOf(store, await (all ? writeDocuments : writePages)(store, run), run);
}

export function documentsOf(store, index, run?) {
  const bytes = async (key) => Buffer.from((await store.get(key)).body);
  const raw = async (key) => (key.endsWith(".gz") ? gunzipSync(await bytes(key)) : await bytes(key)).toString();
  return {
    store,
    index,
    run,
    bytes,
    raw,
    team: (name) => index.teams.find(({ team }) => team === name),
    page: async ({ page }) => readable(await raw(page)),
    pdf: async ({ pdf }) => {
      const { extractText } = await import("unpdf");
      return (await extractText(new Uint8Array(await bytes(pdf)))).text.map(squeezed);
    },
    mailTo: async (audience) => {
      const [{ body, mail }] = await statementMessages(store, { run, index, notices: NO_NOTICES }, [
        { id: "mail", audience },
      ]);
      return { text: body, html: mail.html };
    },
    rows: async (...keys) =>
      (await Promise.all(keys.map(raw))).flatMap((text) => parse(text, { columns: true, bom: true })),
  };
}

/** A page's words, with ` | ` between the cells of a row. Charts are left out. */
export function readable(html) {
  const words = html
    .replace(/<(style|svg)\b.*?<\/\1>/gs, "")
    .replace(/<\/t[dh]>(?=<t[dh])/g, " | ")
    .replace(/<[^>]+>/g, " ");
  return squeezed(words.replaceAll("&lt;", "<").replaceAll("&quot;", '"').replaceAll("&amp;", "&"));
}

function squeezed(text) {
  return text.replace(/\s+/g, " ");
}
