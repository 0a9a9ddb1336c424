import { expect, test } from "vitest";
import { teamSlug } from "../../lib/store/layout.js";

test("a folder holds a plain name as it is, and no two names share one", () => {
  expect(teamSlug("search-2")).toBe("search-2");
  const slugs = ["a b", "a.b", "a_b", "a-b", "検索", "推薦", "con", "..", "x".repeat(300)].map(teamSlug);
  expect(new Set(slugs).size).toBe(9);
  expect(slugs).not.toContain("con");
  for (const slug of slugs) expect(slug).toMatch(/^[a-z0-9_-]{1,60}$/);
});
