export { Bailiff } from "./bailiff.js";
export type { Approval, ApprovalContext, Options } from "./bailiff.js";
export * from "./errors.js";
export type * from "./messages.js";
export { findProgram } from "./program.js";
export type { Chunk, LiveRun, Result, Runner, RunOptions } from "./runner.js";
export type { Abortable, Init } from "./wire.js";
