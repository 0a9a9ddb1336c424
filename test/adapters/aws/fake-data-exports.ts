import { ACCOUNT } from "../../stack/synth.js";
import { type Answer, failure, json } from "./endpoint.js";

/** Data Exports, which moto lacks. It lists one export a page. */
export class FakeDataExports {
  /** By ARN. */
  readonly exports = new Map<string, { Export; ExportStatus }>();
  #made = 0;

  add(Export, ExportStatus = { StatusCode: "HEALTHY" }) {
    const ExportArn = `arn:aws:bcm-data-exports:us-east-1:${ACCOUNT}:export/${Export.Name}-${this.#made++}`;
    this.exports.set(ExportArn, { Export: { ...Export, ExportArn }, ExportStatus });
    return ExportArn;
  }

  answer: Answer = (request) => {
    const { operation, input, region } = request;
    if (region !== "us-east-1") throw new Error(`Data Exports is not in ${region}`);
    if (operation === "CreateExport") return json({ ExportArn: this.add(input.Export) });
    if (operation === "ListExports") {
      const index = Number(input.NextToken ?? 0);
      const page = [...this.exports].slice(index, index + 1);
      const Exports = page.map(([ExportArn, { Export }]) => ({ ExportArn, ExportName: Export.Name }));
      return json({ Exports, NextToken: index + 1 < this.exports.size ? String(index + 1) : undefined });
    }
    const found = this.exports.get(input.ExportArn);
    if (!found) return failure(request, 400, "ResourceNotFoundException");
    if (operation === "UpdateExport") found.Export = input.Export;
    if (operation === "DeleteExport") this.exports.delete(input.ExportArn);
    return json(operation === "GetExport" ? found : { ExportArn: input.ExportArn });
  };
}
