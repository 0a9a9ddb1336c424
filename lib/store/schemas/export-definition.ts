import * as z from "zod";
import { each, text } from "./fields.js";

/** A CUR 2.0 export, as the API of Data Exports takes it. */
export const exportDefinition = z.object({
  Name: text,
  DataQuery: z.object({ QueryStatement: text, TableConfigurations: z.record(text, z.record(text, text)) }),
  DestinationConfigurations: z.object({
    S3Destination: z.object({
      ...each(text, "S3Bucket", "S3Prefix", "S3Region"),
      S3OutputConfigurations: z.object({
        ...each(z.literal("PARQUET"), "Format", "Compression"),
        OutputType: z.literal("CUSTOM"),
        Overwrite: z.literal("OVERWRITE_REPORT"),
      }),
    }),
  }),
  RefreshCadence: z.object({ Frequency: z.literal("SYNCHRONOUS") }),
});
export type ExportDefinition = z.infer<typeof exportDefinition>;
