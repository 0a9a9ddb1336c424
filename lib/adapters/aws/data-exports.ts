import {
  type BCMDataExportsClient,
  CreateExportCommand,
  type Export,
  type ExportStatus,
  GetExportCommand,
  paginateListExports,
  UpdateExportCommand,
} from "@aws-sdk/client-bcm-data-exports";
import { isRecord, mapLimited } from "../../core/collections.js";
import { allOf } from "../all-of.js";

export interface FoundExport {
  readonly arn?: string;
  readonly definition?: Export;
  readonly status?: ExportStatus;
}

/** The account's exports: all, or those of one name. */
export async function listExports(client: BCMDataExportsClient, name?: string): Promise<FoundExport[]> {
  const listed = (await allOf(paginateListExports({ client }, {}))).flatMap((page) => page.Exports ?? []);
  const wanted = listed.filter(({ ExportName }) => name === undefined || ExportName === name);
  return mapLimited(wanted, 1, async ({ ExportArn: arn }) => {
    const { Export: definition, ExportStatus: status } = await client.send(new GetExportCommand({ ExportArn: arn }));
    return { arn, definition, status };
  });
}

export function bucketOf(definition: Export | undefined): string | undefined {
  return definition?.DestinationConfigurations?.S3Destination?.S3Bucket;
}

/** Its name is not enough to go by: a deployment of the same name in another region has that too. */
export async function findExport(client: BCMDataExportsClient, wanted: Export): Promise<FoundExport | undefined> {
  return (await listExports(client, wanted.Name)).find(({ definition }) => bucketOf(definition) === bucketOf(wanted));
}

/** Creates the export, or brings the one that exists into line with it, and gives its ARN. */
export async function ensureExport(client: BCMDataExportsClient, wanted: Export): Promise<string | undefined> {
  const found = await findExport(client, wanted);
  if (!found) return (await client.send(new CreateExportCommand({ Export: wanted }))).ExportArn;
  if (differences(found.definition, wanted).length > 0) {
    await client.send(new UpdateExportCommand({ ExportArn: found.arn, Export: wanted }));
  }
  return found.arn;
}

/** The names of the wanted settings that it lacks. AWS adds defaults of its own, which are no difference. */
export function differences(found: unknown, wanted: object): string[] {
  return Object.entries(wanted).flatMap(([name, value]) => {
    const actual = isRecord(found) ? found[name] : undefined;
    return isRecord(value) ? differences(actual, value) : actual === value ? [] : [name];
  });
}
