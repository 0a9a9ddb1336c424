import { beforeEach, describe, expect, test } from "vitest";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { close } from "../../../lib/pipeline/close/close.js";
import { queueStatements } from "../../../lib/pipeline/close/queue-statements.js";
import { sendWaiting } from "../../../lib/pipeline/mail/deliver.js";
import { Unreachable } from "../../../lib/pipeline/mail/notifier.js";
import { LATER } from "../../support/fleet.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { ADDRESSED, OCT, stored } from "../../support/two-nodes.js";
import { openOctober, post, to } from "../statements.js";

const request = { month: OCT, asOf: LATER };

beforeEach(skipPdfLayout);

describe("an open month's statements", () => {
  const queue = async (fleet, more = {}) => {
    const policy = parsePolicy(fleet.policyText);
    await queueStatements(fleet.store, await stored(fleet, OCT), {
      asOf: LATER,
      now: LATER,
      policy,
      inForce: true,
      ...more,
    });
  };

  test("tell finance why, tell platform what to do, and tell no team what concerns another", async () => {
    const fleet = await openOctober({
      mode: "chargeback",
      finance: ADDRESSED.finance,
      teams: { search: ADDRESSED.teams.search, platform: { email: "platform@example.com" } },
    });
    await queue(fleet, { failures: ["Athena said <no> to $& and $1."] });
    const sent = await post(fleet.store);
    const finance = to(sent, "finance").body;
    expect(finance).toMatch(
      /not closed yet:\n- The figures could not be brought up to date\.\n- .*ads.*\n- The policy leaves/,
    );
    expect(finance).not.toMatch(/Athena|gpuledger [a-z]+ --|Add each/);
    const { body, mail } = to(sent, "team:platform");
    expect(body).toMatch(
      /- Athena said <no> to \$& and \$1\.\n- .*ads\. Add each .*gpuledger close --month 2026-10 --store \S/s,
    );
    expect(mail.html).toContain("Athena said &lt;no> to $&amp; and $1.");
    expect(JSON.stringify(to(sent, "team:search"))).not.toMatch(/\bads\b|Athena/);
  });

  test("reach the platform team even when it has no charge", async () => {
    const fleet = await openOctober({ ...ADDRESSED, close: "manual", idle: { spread: "even" } });
    await queue(fleet);
    expect(to(await post(fleet.store), "platform").body).toContain("gpuledger close --month 2026-10");
  });

  test("go once, and the final ones after them", async () => {
    const fleet = await openOctober();
    const statuses = async () => (await post(fleet.store)).map(({ attributes }) => attributes.status);
    await queue(fleet);
    expect(await statuses()).toEqual(Array(4).fill("provisional"));
    await queue(fleet);
    expect(await statuses()).toEqual([]);
    await close(fleet.store, request);
    expect(await statuses()).toEqual(Array(4).fill("closed"));
  });

  test("that still wait are not doubled by asking again, and give way to the final ones", async () => {
    const fleet = await openOctober();
    const notifier = { send: () => Promise.reject(new Unreachable("nobody")) };
    await queue(fleet);
    await queue(fleet, { occasion: "again" });
    expect((await sendWaiting({ store: fleet.store, notifier }, "statements", LATER)).unreachable).toHaveLength(4);
    await close(fleet.store, request);
    expect((await post(fleet.store)).map(({ attributes }) => attributes.status)).toEqual(Array(4).fill("closed"));
  });
});
