// The journal's own layout, and those that ledger systems describe for their imports.
import type { JournalColumn, JournalField, JournalPreset, JournalSettings } from "../../domain/policy/journal.js";

export interface JournalLayout {
  readonly columns: Readonly<Record<string, JournalColumn>>;
  readonly dateFormat: string;
  readonly maxLines?: number;
}

const inHead = (field: JournalField, maxLength?: number): JournalColumn => ({ field, maxLength, firstLineOnly: true });

const own = ({ entity }: JournalSettings): JournalLayout => ({
  dateFormat: "YYYY-MM-DD",
  columns: {
    ...{ journal: "id", date: "date", line: "line", account: "account", cost_center: "costCenter", team: "team" },
    ...{ description: "description", debit: "debit", credit: "credit", currency: "currency" },
    ...(entity && { entity: "entity" }),
  },
});

const PRESETS: Readonly<Record<JournalPreset, (settings: JournalSettings) => JournalLayout>> = {
  xero: ({ taxRate = "Tax Exempt", dimension = "Cost Center" }) => ({
    dateFormat: "DD/MM/YYYY",
    maxLines: 300,
    columns: {
      ...{ "*Narration": "title", "*Date": "date", Description: "description", "*AccountCode": "account" },
      ...{ "*TaxRate": { text: taxRate }, "*Amount": "amount" },
      ...{ TrackingName1: { text: dimension, with: "costCenter" }, TrackingOption1: "costCenter" },
    },
  }),
  quickbooks: ({ dimension = "Class", entity }) => ({
    dateFormat: "MM/DD/YYYY",
    maxLines: 1000,
    columns: {
      ...{ "Journal No.": "shortId", "Journal Date": "date", "Account Name": "accountName" },
      ...{ Description: "description", Debits: "debitOrBlank", Credits: "creditOrBlank" },
      ...(entity && { Location: "entity" }),
      [dimension]: "costCenter",
    },
  }),
  netsuite: ({ dimension = "Department", entity }) => ({
    dateFormat: "MM/DD/YYYY",
    maxLines: 25_000,
    columns: {
      ...{ "External ID": "id", Date: "date", Memo: "title", Currency: "currency" },
      ...(entity && { Subsidiary: "entity" }),
      ...{ Account: "account", Debit: "debitOrBlank", Credit: "creditOrBlank", "Line Memo": "description" },
      [dimension]: "costCenter",
    },
  }),
  intacct: ({ dimension = "DEPT_ID", source = "GJ" }) => ({
    dateFormat: "MM/DD/YYYY",
    columns: {
      ...{ DONOTIMPORT: { text: "" }, JOURNAL: { text: source, firstLineOnly: true }, DATE: inHead("date") },
      ...{ DESCRIPTION: inHead("id", 30), REFERENCE_NO: inHead("shortId"), LINE_NO: "line", ACCT_NO: "account" },
      ...{ LOCATION_ID: "entity", [dimension]: "costCenter", MEMO: "description" },
      ...{ DEBIT: "debitOrBlank", CREDIT: "creditOrBlank" },
    },
  }),
};

/** `columns` alone are the whole layout. With a preset, they replace its columns of the same heading, or follow them. */
export function layoutOf(settings: JournalSettings): JournalLayout {
  const { preset, columns, dateFormat, maxLines } = settings;
  const base = (preset ? PRESETS[preset] : own)(settings);
  return {
    columns: columns && !preset ? columns : { ...base.columns, ...columns },
    dateFormat: dateFormat ?? base.dateFormat,
    maxLines: maxLines ?? base.maxLines,
  };
}
