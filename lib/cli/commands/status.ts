import type { Command } from "commander";
import { addCommand, type CommonOptions, tellUser } from "../../adapters/command-line.js";
import { mapLimited } from "../../core/collections.js";
import { readStatus } from "../../pipeline/watch/status.js";
import { renderStatus, statusCaveats, statusJson } from "../../render/alert-status.js";
import { openExistingStore, storesOption } from "../open-month.js";
import { print } from "../print.js";

export function register(program: Command): void {
  addCommand(program, "status", "list the open alerts by cost, and each pool's GPUs in the latest hour")
    .addOption(storesOption())
    .action(async (options: CommonOptions & { readonly store: string[] }) => {
      const stores = await mapLimited(options.store, 1, (store) => openExistingStore({ store }));
      const status = await readStatus(stores, options.asOf);
      if (options.json) for (const caveat of statusCaveats(status)) tellUser(`warning: ${caveat}`);
      print(options, statusJson(status), (style) => renderStatus(status, style));
    });
}
