import * as z from "zod";
import { documentSet } from "./documents.js";
import { Format } from "./files.js";
import { fileRef, listOf, text, textOrNull } from "./schemas/fields.js";

/** Where the documents of a period, or of a consolidated month, are. It is stored beside them, last. */
const periodIndex = z.object({
  format: z.literal(1),
  period: text,
  status: z.enum(["provisional", "closed"]),
  folder: text,
  statement: text,
  finance: documentSet,
  teams: listOf({ team: text, ...documentSet.shape }),
  journal: textOrNull,
  /** The runs that it adds up. */
  runs: listOf({ deployment: text, run: fileRef }),
  documents: z.array(fileRef).readonly(),
});
export type PeriodIndex = z.infer<typeof periodIndex>;

export const PERIOD_INDEX = new Format(periodIndex, { format: 1, layout: "indented" });
