import { expect, test } from "vitest";
import { S3Store } from "../../../lib/adapters/aws/s3-store.js";
import { CannotOpen, replace } from "../../../lib/store/object-store.js";
import { failure } from "./endpoint.js";
import { FakeS3 } from "./fake-s3.js";
import { scripted } from "./scripted.js";

async function world() {
  const s3 = new FakeS3();
  return { s3, aws: await scripted({ s3: s3.answer }), store: new S3Store("s3://books/gpu/") };
}

test("lists keys and folders across pages, within its own prefix", async () => {
  const { s3, store } = await world();
  for (const key of ["gpu/a/1", "gpu/a/2", "gpu/b/1", "gpu/c/1", "gpu/d", "gpu2/x"]) s3.set(`books/${key}`, key);
  expect((await store.list("")).map(({ key }) => key)).toEqual(["a/1", "a/2", "b/1", "c/1", "d"]);
  expect(await store.folders("")).toEqual(["a", "b", "c"]);
});

test("refuses a write whose condition does not hold", async () => {
  const { store } = await world();
  expect(await store.put("k", "0", { ifMatch: '"any"' })).toBe(false);
  expect(await store.put("k", "1", { ifAbsent: true })).toBe(true);
  expect(await store.put("k", "1", { ifAbsent: true })).toBe(false);
  const { etag } = await store.get("k");
  expect(await store.put("k", "2", { ifMatch: etag })).toBe(true);
  expect(await store.put("k", "3", { ifMatch: etag })).toBe(false);
  expect(Buffer.from((await store.get("k")).body).toString()).toBe("2");
});

test("writes again after a conflict with a write in flight, and after being told to slow down", async () => {
  const { aws, store } = await world();
  aws.once("PUT", (request) => failure(request, 409, "ConditionalRequestConflict"));
  aws.once("PUT", (request) => failure(request, 503, "SlowDown"));
  expect(await store.put("k", "1", { ifAbsent: true })).toBe(true);
  expect(aws.asked("PUT")).toHaveLength(3);
});

test.each([
  ["its own", "mine", true],
  ["another's", "theirs", false],
])("when a reply is lost and the retry meets %s write, it tells which", async (_, stored, won) => {
  const { s3, aws, store } = await world();
  aws.once("PUT", () => {
    s3.set("books/gpu/k", stored);
    return { cut: "at once" };
  });
  expect((await replace(store, "k", "mine", null)) !== undefined).toBe(won);
});

test("reads again when the connection breaks within the body", async () => {
  const { s3, aws, store } = await world();
  s3.set("books/gpu/k", "0123456789");
  aws.once("GET", async (request, usual) => ({ ...(await usual(request)), cut: "mid-body" }));
  expect(Buffer.from((await store.get("k")).body).toString()).toBe("0123456789");
});

test("takes only a missing key for absence, never a refusal or a missing bucket", async () => {
  const { aws, store } = await world();
  expect(await store.get("k")).toBeUndefined();
  aws.once("GET", (request) => failure(request, 403, "AccessDenied"));
  await expect(store.get("k")).rejects.toThrow("AccessDenied");
  aws.once("GET", (request) => failure(request, 404, "NoSuchBucket"));
  await expect(store.get("k")).rejects.toThrow("NoSuchBucket");
});

test.each([
  ["AccessDenied", true],
  ["InvalidObjectState", true],
  ["ExpiredToken", false],
])("after %s, it is %s that this one object cannot be opened", async (code, isLasting) => {
  const { aws, store } = await world();
  aws.once("GET", (request) => failure(request, 403, code));
  expect((await store.get("k").catch((error) => error)) instanceof CannotOpen).toBe(isLasting);
});

test("fails a deletion that S3 answers with 200 and an error inside", async () => {
  const { aws, store } = await world();
  const body = "<DeleteResult><Error><Key>gpu/k</Key><Message>Access Denied</Message></Error></DeleteResult>";
  aws.once("POST", () => ({ body }));
  await expect(store.delete(["k"])).rejects.toThrow("Could not delete s3://books/gpu/k: Access Denied");
});
