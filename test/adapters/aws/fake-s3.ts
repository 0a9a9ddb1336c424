import { createHash } from "node:crypto";
import { join } from "node:path/posix";
import { type AwsRequest, failure, type Reply, xml } from "./endpoint.js";

/** Enough of S3 to inject faults into. By default its pages hold two entries, so that every listing has several. */
export class FakeS3 {
  /** By `bucket/key`. */
  readonly objects = new Map<string, { body: Buffer; etag: string; modified: Date }>();

  constructor(private readonly pageSize = 2) {}

  set(path: string, content: string | Buffer, modified = new Date(0)) {
    const body = Buffer.from(content);
    this.objects.set(path, { body, etag: `"${createHash("md5").update(body).digest("hex")}"`, modified });
  }

  answer = (request: AwsRequest): Reply => {
    const { method, input, headers, body } = request;
    const path = request.path.slice(1);
    if (input["list-type"]) return this.#list(path.replace(/\/$/, ""), input);
    if ("delete" in input) {
      for (const [, key] of body.toString().matchAll(/<Key>(.*?)<\/Key>/g)) this.objects.delete(join(path, key));
      return { body: xml({ DeleteResult: "" }) };
    }
    const object = this.objects.get(path);
    if (!object && (method === "GET" || headers["if-match"])) return failure(request, 404, "NoSuchKey");
    const stale = headers["if-match"] && headers["if-match"] !== object.etag;
    if (stale || (headers["if-none-match"] && object)) return failure(request, 412, "PreconditionFailed");
    if (method === "PUT") {
      this.set(path, body);
      return {};
    }
    if (!headers.range) return { headers: { etag: object.etag }, body: object.body };
    const [first, last] = headers.range.match(/\d+/g).map(Number);
    const part = object.body.subarray(first, last + 1);
    const range = `bytes ${first}-${first + part.length - 1}/${object.body.length}`;
    return { status: 206, headers: { etag: object.etag, "content-range": range }, body: part };
  };

  #list(bucket: string, { prefix = "", delimiter, "continuation-token": token = 0 }): Reply {
    const keys = [...this.objects.keys()]
      .filter((path) => path.startsWith(`${bucket}/${prefix}`))
      .map((path) => path.slice(bucket.length + 1));
    const folderOf = (key: string) => (delimiter ? key.slice(0, key.indexOf("/", prefix.length) + 1) : "");
    const entries = [...new Set(keys.map((key) => folderOf(key) || key))].sort();
    const next = Number(token) + this.pageSize;
    const page = entries.slice(Number(token), next);
    const Contents = page
      .filter((key) => !folderOf(key))
      .map((Key) => {
        const { body, etag, modified } = this.objects.get(`${bucket}/${Key}`);
        return { Key, ETag: etag, Size: body.length, LastModified: modified.toISOString() };
      });
    const CommonPrefixes = page.filter(folderOf).map((Prefix) => ({ Prefix }));
    const NextContinuationToken = next < entries.length ? next : undefined;
    return { body: xml({ ListBucketResult: { Contents, CommonPrefixes, NextContinuationToken } }) };
  }
}
