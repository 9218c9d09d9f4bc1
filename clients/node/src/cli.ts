#!/usr/bin/env node
// The command line, for `npx bailiff`.

import { spawn } from "node:child_process";
import { constants } from "node:os";

import { findProgram } from "./program.js";

const OWN_ERROR = 125;

function fail(error: unknown): void {
  console.error(`bailiff: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(OWN_ERROR);
}

try {
  const child = spawn(findProgram(), process.argv.slice(2), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => child.kill(signal));
  }
  child.on("error", fail);
  child.on("exit", (status, signal) => {
    process.exitCode = signal ? 128 + constants.signals[signal] : (status ?? OWN_ERROR);
  });
} catch (error) {
  fail(error);
}
