import { at } from "../../core/collections.js";
import { isBillAlone } from "../../domain/costs/first-look.js";
import { firstLookText } from "../first-look.js";
import { note, type Section, section, text } from "../page/page.js";
import { tableOf } from "../page/table.js";
import type { MonthView } from "./month-view.js";

export function firstLookSection(view: MonthView): Section | undefined {
  if (!isBillAlone(view.statement)) return undefined;
  const { tables, sentences, nextStep } = firstLookText(view);
  return section("Where the money goes", [
    text(sentences.join(" ")),
    ...tables.map(({ title, rows }) =>
      tableOf(
        rows,
        [title, "Cost", "Share"].map((each, index) => ({ title: each, cell: (row) => at(row, index) })),
      ),
    ),
    note(nextStep),
  ]);
}
