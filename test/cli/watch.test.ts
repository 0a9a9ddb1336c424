import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import PostalMime from "postal-mime";
import { expect, test } from "vitest";
import { notebook } from "../pipeline/watch/notebook.js";
import { command } from "../support/command.js";
import { TEAMS } from "../support/watching.js";

test("the command writes the digest into the outbox, and prints one JSON document", async () => {
  const { root } = notebook(2).write();
  const flags = ["exports", "store"].flatMap((name) => [`--${name}`, join(root, name)]);
  const watch = () =>
    command("watch", ...flags, "--policy", join(root, "policy.yaml"), "--as-of", "2026-10-01T02:20Z", "--json");
  expect(JSON.parse((await watch()).stdout).alerts).toMatchObject([
    { kind: "idle-gpu", state: "opened", team: "search" },
  ]);
  expect(JSON.parse((await watch()).stdout)).toMatchObject({ alerts: [], open: 1 });
  const outbox = join(root, "store/outbox");
  const mails = await Promise.all(
    readdirSync(outbox).map((name) => PostalMime.parse(readFileSync(join(outbox, name)))),
  );
  expect(mails).toMatchObject([
    { to: [{ address: TEAMS.search.email }], subject: expect.stringContaining("StatefulSet/nb") },
  ]);
});
