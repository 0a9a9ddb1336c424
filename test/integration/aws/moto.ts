import { request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { AwsRequest, Reply } from "../../adapters/aws/endpoint.js";
import { answers, condaEnvironment, freePort, startServer } from "../programs.js";

/** moto, with what its Step Functions interpreter needs, and cfn-lint. */
export function pythonTools(): Promise<string> {
  return condaEnvironment("moto", [
    "python=3.12",
    "moto=5.1.22",
    "antlr-python-runtime>=4.13",
    "jsonpath-ng",
    "docker-py",
    "graphql-core",
    "cfn-lint=1.47.1",
  ]);
}

/** @param lambdaPort Where its Step Functions interpreter sends the calls of Lambda tasks. */
export async function startMoto(lambdaPort?: number) {
  const tools = await pythonTools();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const server = await startServer(join(tools, "bin/moto_server"), ["-H", "127.0.0.1", "-p", String(port)], {
    ready: answers(`${url}/moto-api/`),
    // moto must never look for a real Docker socket.
    env: { MOTO_PORT: String(lambdaPort ?? port), DOCKER_HOST: `unix://${join(tools, "no-docker.sock")}` },
  });
  const control = async (path: string, body: object = {}) => {
    const headers = { "content-type": "application/json" };
    const reply = await fetch(`${url}/moto-api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`moto refused ${path}: ${await reply.text()}`);
  };
  await control("config", {
    stepfunctions: { execute_state_machine: true },
    lambda: { use_docker: false },
    batch: { use_docker: false },
  });

  const forward = ({ method, target, headers: { expect: _, ...headers }, body }: AwsRequest) =>
    new Promise<Reply>((resolve, reject) => {
      const outgoing = request(
        { host: "127.0.0.1", port, method, path: target, headers, agent: false },
        async (reply) => {
          const { "transfer-encoding": _, connection: __, ...kept } = reply.headers;
          resolve({ status: reply.statusCode, headers: kept as Reply["headers"], body: await buffer(reply) });
        },
      );
      outgoing.on("error", reject).end(body);
    });
  return { ...server, url, forward, reset: () => control("reset") };
}
