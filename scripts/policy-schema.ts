import { writeFileSync } from "node:fs";
import { policyJsonSchema } from "../lib/domain/policy/schema.js";

writeFileSync("policy.schema.json", `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
