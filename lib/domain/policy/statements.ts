import * as z from "zod";
import { account, text } from "./fields.js";

const journal = z.strictObject({
  expense: text.default("GPU expense").describe("The GL account that each team's charge is debited to."),
  expenseByUnit: z.record(z.string(), text).default({}).describe("Other expense accounts, by business unit."),
  clearing: text.default("AWS cost clearing").describe("Credited with what comes from the AWS bill."),
  accrual: text.default("Accrued AWS cost").describe("Credited in place of `clearing` while the month is open."),
  internal: text.default("Internal cost recovery").describe("Credited with rate cards and fixed costs."),
  costCenter: text.optional().describe("The cost center of the credit lines."),
});

const disputes = z.strictObject({
  days: z.int().positive().default(10).describe("Working days, from the close, in which to raise one."),
  contact: text.default("the platform team").describe("Whom to raise it with."),
  decidedBy: text.default("finance").describe("Who decides when the two do not agree."),
  wording: text.optional().describe("Your own paragraph, in place of the one made from the other three."),
});

export const statements = z.strictObject({
  organization: text.optional().describe("The name at the head of every document."),
  paper: z.enum(["letter", "a4"]).default("letter"),
  billingAccount: account.optional().describe("The payer account, for FOCUS. By default, each line's own account."),
  disputes: disputes.prefault({}),
  journal: journal.prefault({}).describe("The GL accounts of the journal that chargeback mode writes."),
});
