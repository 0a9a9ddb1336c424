import { InputError } from "../../core/errors.js";

export function splitS3Url(url: string): { bucket: string; key: string } {
  const [, bucket, key = ""] = /^s3:\/\/([^/]+)\/?(.*)$/s.exec(url) ?? [];
  if (!bucket) throw new InputError(url, "this names no bucket.", "Write it as s3://bucket/prefix.");
  return { bucket, key };
}
