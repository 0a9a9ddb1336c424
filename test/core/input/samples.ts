// Clean files of each kind, and how to read them.

import { decodeText } from "../../../lib/core/input/decode.js";
import { startOf } from "../../../lib/core/time.js";
import { unitsOf } from "../../../lib/domain/statement/units.js";
import { parseExport } from "../../../lib/domain/usage/parse.js";
import { PODS } from "../../../lib/domain/usage/records.js";

export const hour = startOf("2026-10");
export const parse = (content, format = PODS, isCsv = false) =>
  parseExport(Buffer.from(content), { key: "pods", cluster: "c", hour, kind: "pods", isCsv }, format);
export const units = (content) =>
  unitsOf([{ place: "units.csv", text: decodeText(Buffer.from(content)) }], "2026-10", (team) => team);

export const POD =
  '{"namespace":"ml","pod":"é","node":"n","gpus":0.5,"labels":{"team":"a"},"end":"2026-10-01T00:30:00Z"}\n';
export const POD_CSV = "namespace,pod,node,gpus,label_team,end\nml,é,n,0.5,a,2026-10-01T00:30:00Z\n";
export const UNITS = "date,product,team,metric,quantity\n2026-10-01,api,é,requests,1234.5\n";
export const POLICY =
  "teams:\n  search: { budget: 10, costCenter: CC-1 }\nowners:\n  - { namespace: a*, team: search, until: 2026-10-15 }\n";
