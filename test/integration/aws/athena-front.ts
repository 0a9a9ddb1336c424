import { randomUUID } from "node:crypto";
import { type AwsRequest, failure, json, type Reply } from "../../adapters/aws/endpoint.js";

interface Engine {
  query(sql: string, database?: string): Promise<{ columns: string[]; rows: unknown[][] }>;
  /** Writes a result file with the permissions of the caller. */
  write(url: string, csv: string, accessKey: string): Promise<unknown>;
}

/** Athena's two calls over Trino. It runs one query at a time, so that what Trino reads has one known caller. */
export class AthenaFront {
  /** The access key behind the query that Trino is running. */
  caller?: string;
  readonly executions = new Map<string, { Query: string; Status; ResultConfiguration }>();
  readonly #idOfToken = new Map<string, string>();
  #queue: Promise<unknown> = Promise.resolve();
  /** Runs before each query. It can delay it, change the report under it, or throw to fail it. */
  beforeQuery = async (_sql: string) => {};

  /** @param outputs Each workgroup's result location. */
  constructor(
    private readonly engine: Engine,
    private readonly outputs: Map<string, string>,
  ) {}

  answer = (request: AwsRequest): Reply => {
    const { operation, input } = request;
    if (operation === "GetQueryExecution") {
      const { QueryExecutionId } = input;
      return json({ QueryExecution: { QueryExecutionId, ...this.executions.get(QueryExecutionId) } });
    }
    const refuse = (problem: string) => failure(request, 400, "InvalidRequestException", problem);
    if (operation !== "StartQueryExecution") return refuse(`${operation} is not part of this front`);
    if (!this.outputs.has(input.WorkGroup)) return refuse("WorkGroup is not found");
    if (!/^.{32,128}$/.test(input.ClientRequestToken)) return refuse("The token must have 32 to 128 characters");
    if (Buffer.byteLength(input.QueryString) > 262_144) return refuse("The query is too long");
    const id = this.#idOfToken.get(input.ClientRequestToken) ?? this.#start(request);
    if (this.executions.get(id).Query !== input.QueryString) return refuse("Idempotent parameters do not match");
    return json({ QueryExecutionId: id });
  };

  #start({ input, accessKey }: AwsRequest): string {
    const id = randomUUID();
    const OutputLocation = `${this.outputs.get(input.WorkGroup)}${id}.csv`;
    const execution = {
      Query: input.QueryString,
      Status: { State: "RUNNING" } as object,
      ResultConfiguration: { OutputLocation },
    };
    const earlier = [...this.executions.values()].find(
      ({ Query, Status }) => Query === input.QueryString && Status.State === "SUCCEEDED",
    );
    const reused = input.ResultReuseConfiguration?.ResultReuseByAgeConfiguration.Enabled && earlier;
    const Statistics = { ResultReuseInformation: { ReusedPreviousResult: true } };
    this.executions.set(id, reused ? { ...reused, Statistics } : execution);
    this.#idOfToken.set(input.ClientRequestToken, id);
    if (reused) return id;
    this.#queue = this.#queue.then(async () => {
      try {
        await this.beforeQuery(input.QueryString);
        this.caller = accessKey;
        const { columns, rows } = await this.engine.query(input.QueryString, input.QueryExecutionContext?.Database);
        await this.engine.write(OutputLocation, [columns, ...rows].map(csvLine).join(""), accessKey);
        execution.Status = { State: "SUCCEEDED" };
      } catch ({ message, retryable = false }) {
        const AthenaError = { ErrorCategory: retryable ? 1 : 2, Retryable: retryable, ErrorMessage: message };
        execution.Status = { State: "FAILED", AthenaError };
      } finally {
        this.caller = undefined;
      }
    });
    return id;
  }
}

/** Athena quotes every value, and leaves a NULL bare. */
export function csvLine(cells: unknown[]): string {
  return `${cells.map((cell) => (cell === null ? "" : `"${String(cell).replaceAll('"', '""')}"`)).join(",")}\n`;
}
