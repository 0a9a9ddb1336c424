import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { FolderStore } from "../../lib/adapters/local/folder-store.js";
import { scratch } from "./exports.js";

export type Request = IncomingMessage & { body: Buffer; path: string; query: URLSearchParams };

/** An HTTP server on loopback that keeps its requests. */
export async function serve(answer: (request: Request, response: ServerResponse) => unknown, tls?: { cert; key }) {
  const requests: Request[] = [];
  const server = (tls ? createSecureServer : createServer)(tls ?? {}, async (incoming, response) => {
    const { pathname, searchParams } = new URL(incoming.url ?? "", "http://127.0.0.1");
    const request = Object.assign(incoming, { body: await buffer(incoming), path: pathname, query: searchParams });
    requests.push(request);
    await answer(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http${tls ? "s" : ""}://127.0.0.1:${port}`, port, requests, close };
}

/** A bucket called `ledger` that allows what the stack's role does: to put and list under one cluster's prefix. */
export async function serveBucket(cluster: string) {
  const folder = scratch();
  const store = new FolderStore(folder);
  const allowed = `exports/cluster=${cluster}/`;
  const server = await serve(async ({ method, path, query, body }, response) => {
    const key = decodeURIComponent(path).replace(/^\/ledger\/?/, "");
    if (method === "PUT" && key.startsWith(allowed)) {
      await store.put(key, body);
      return response.end();
    }
    if (method === "GET" && key === "" && query.get("prefix")?.startsWith(allowed)) {
      const keys = (await store.list(query.get("prefix"))).map((each) => `<Contents><Key>${each.key}</Key></Contents>`);
      return response.end(`<ListBucketResult>${keys.join("")}</ListBucketResult>`);
    }
    return response.writeHead(403).end("<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>");
  });
  return { ...server, exports: `${folder}/exports` };
}
