import type { ObjectStore } from "../store/object-store.js";
import { FolderStore } from "./local/folder-store.js";

export function isS3Url(location: string): boolean {
  return location.startsWith("s3://");
}

/** A folder or an `s3://` URL. The AWS SDK is loaded only for the latter. */
export async function openStore(location: string): Promise<ObjectStore> {
  if (!isS3Url(location)) return new FolderStore(location);
  const { S3Store } = await import("./aws/s3-store.js");
  return new S3Store(location);
}
