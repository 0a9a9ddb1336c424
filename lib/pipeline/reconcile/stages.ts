/**
 * A reconcile is: begin → scanDay for each day → plan → allocateDay for each day → settle → commit.
 * Any stage may be repeated. One that throws `Superseded` asks for a new attempt, from `begin`.
 */
export { type RunRef, runRefSchema, Superseded } from "../../store/attempts.js";
export { begin } from "./begin.js";
export { commit } from "./commit.js";
export { allocateDay, scanDay } from "./days.js";
export { plan } from "./plan.js";
export { settle } from "./settle.js";
