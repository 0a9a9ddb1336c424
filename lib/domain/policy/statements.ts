import * as z from "zod";
import { account, text } from "./fields.js";
import { currency, journal } from "./journal.js";

export const DEFAULT_CONTACT = "the platform team";

const disputes = z.strictObject({
  days: z.int().positive().default(10).describe("Working days, from the close, in which to raise one."),
  contact: text.default(DEFAULT_CONTACT).describe("Whom to raise it with."),
  decidedBy: text.default("finance").describe("Who decides when the two do not agree."),
  wording: text.optional().describe("Your own paragraph, in place of the one made from the other three."),
});

export const statements = z.strictObject({
  organization: text.optional().describe("The name at the head of every document."),
  paper: z.enum(["letter", "a4"]).default("letter"),
  billingAccount: account.optional().describe("The payer account, for FOCUS. By default, each line's own account."),
  fiscalYearStarts: z.int().min(1).max(12).optional().describe("The fiscal year's first month, from 1 to 12."),
  currency: currency.optional().describe("The journal's currency. All else stays in dollars."),
  disputes: disputes.prefault({}),
  journal: journal.prefault({}).describe("The GL accounts and the layout of the journal that chargeback mode writes."),
});
