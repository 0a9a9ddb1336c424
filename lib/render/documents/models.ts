import { sumModels } from "../../domain/statement/models.js";
import type { ModelCost, TeamStatement } from "../../domain/statement/statement.js";
import { MODEL_COLUMNS } from "../models.js";
import { type Section, section } from "../page/page.js";
import { type Column, tableOf, usdColumn } from "../page/table.js";

export function modelsSection(teams: readonly Pick<TeamStatement, "models">[]): Section | undefined {
  const columns = Object.entries(MODEL_COLUMNS).map(
    ([title, cell], index): Column<ModelCost> => ({ title, cell, holds: index < 2 ? "text" : "figure" }),
  );
  return section("Hosted models", [
    tableOf(sumModels(teams), [...columns, usdColumn("Cost", ({ cost }) => cost, "main")]),
  ]);
}
