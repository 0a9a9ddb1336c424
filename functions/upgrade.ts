// Stops the upgrade of a stack of format 1 before any filter has changed, if one of them could not be. CloudFormation
// may be unable to roll those changes back, and would then leave new filters with functions that do not serve them.

import * as z from "zod";
import { stackResources } from "../lib/adapters/aws/stack-resources.js";
import { obstaclesTo } from "../lib/checks/upgrade.js";
import { messageOf, Refusal } from "../lib/core/errors.js";
import { listed } from "../lib/core/words.js";
import { findDeployment } from "../lib/store/deployment.js";
import { TOPICS } from "../lib/store/messages.js";
import { providerOf } from "./runtime/custom-resource.js";
import { log } from "./runtime/handler.js";

const properties = z.object({ Subscriptions: z.array(z.object({ topic: z.enum(TOPICS), address: z.string() })) });

export const handler = providerOf(properties, async ({ Subscriptions: wanted }, { store }) => {
  const look = async (): Promise<readonly { address: string }[]> => {
    // The record is written last, so this is the one of the deploy before.
    const deployment = await findDeployment(store);
    if (deployment?.format !== 1) return [];
    return obstaclesTo({ deployment, resources: await stackResources(deployment.stack, deployment.region) }, wanted);
  };
  const obstacles = await look().catch((error: unknown) => {
    log.warn(`The subscriptions could not be checked, so the deploy goes on: ${messageOf(error)}`);
    return [];
  });
  if (obstacles.length === 0) return {};
  const addresses = listed([...new Set(obstacles.map(({ address }) => address))], 5);
  throw new Refusal(
    `This upgrade needs one more step, since subscriptions of ${addresses} were dropped by SNS or made by hand. ` +
      "No subscription has been changed. `gpuledger doctor --config` prints the commands.",
  );
});
