// Stand-ins for S3 and Athena that can take a very large fleet's month, which moto and Trino cannot on a small machine.

import { readFileSync } from "node:fs";
import { openDuckDbBill } from "../../../lib/adapters/local/duckdb-bill.js";
import { QUERY_NAMES } from "../../../lib/domain/bill/aws/queries.js";
import { FakeS3 } from "../../adapters/aws/fake-s3.js";
import { AthenaFront, csvLine } from "./athena-front.js";
import type { DeployedStack } from "./deployed-stack.js";

/** S3 is held in memory, and Athena is DuckDB on the report in `folder`. Returns the seconds that queries have taken. */
export async function useLargeCloud({ cloud, stack, store }: DeployedStack, folder: string, scope) {
  const s3 = new FakeS3(1000);
  const pathOf = (url: string) => url.slice("s3://".length);
  s3.set(pathOf(store.locate("deployment.json")), Buffer.from((await store.get("deployment.json")).body));
  cloud.endpoint.requests.push = () => 0;
  cloud.services.s3 = (request) => {
    const reply = s3.answer(request);
    // A closed month's tables are gigabytes, and nothing reads them back.
    const table = request.method === "PUT" && request.path.endsWith(".csv.gz") && s3.objects.get(request.path.slice(1));
    if (table) table.body = { length: table.body.length };
    return reply;
  };

  const report = await openDuckDbBill(folder);
  const queried = { seconds: 0 };
  let result: Buffer[] = [];
  const engine = {
    async query(sql: string) {
      const began = performance.now();
      const name = QUERY_NAMES.find((each) => sql.includes(readFileSync(`queries/${each}.sql`, "utf8").trim()));
      result = [];
      for await (const row of report.query(name, scope)) {
        if (result.length === 0) result.push(Buffer.from(csvLine(Object.keys(row))));
        result.push(Buffer.from(csvLine(Object.values(row))));
      }
      queried.seconds += (performance.now() - began) / 1000;
      return { columns: [], rows: [] };
    },
    write: async (url: string) => s3.set(pathOf(url), result.length > 0 ? Buffer.concat(result.splice(0)) : '"none"\n'),
  };
  const workGroup = stack.one("AWS::Athena::WorkGroup");
  const output = workGroup.properties.WorkGroupConfiguration.ResultConfiguration.OutputLocation;
  cloud.services.athena = new AthenaFront(engine, new Map([[workGroup.ref, output]])).answer;
  return { queried, close: () => report.close() };
}
