import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { ProgramNotFoundError, UnsupportedPlatformError } from "./errors.js";

// The program that this package carries is started by glibc's loader, which Alpine and NixOS lack.
const PLATFORMS = new Map<string, { name: string; loader?: string }>([
  ["linux-x64", { name: "bailiff", loader: "/lib64/ld-linux-x86-64.so.2" }],
  ["linux-arm64", { name: "bailiff", loader: "/lib/ld-linux-aarch64.so.1" }],
  ["win32-x64", { name: "bailiff.exe" }],
]);

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    // A script is this package's own launcher.
    return statSync(file).isFile() && !realpathSync(file).endsWith(".js");
  } catch {
    return false;
  }
}

/**
 * The path of the `bailiff` program: the one given, or in BAILIFF_PROGRAM, or carried by this
 * package, or on the PATH. Nothing is ever downloaded.
 */
export function findProgram(given?: string): string {
  const platform = `${process.platform}-${process.arch}`;
  const needs = PLATFORMS.get(platform);
  if (!needs) throw new UnsupportedPlatformError(platform, [...PLATFORMS.keys()]);
  const { name, loader } = needs;

  const chosen = given ?? process.env.BAILIFF_PROGRAM;
  if (chosen !== undefined) {
    if (isProgram(chosen)) return path.resolve(chosen);
    throw new ProgramNotFoundError(`${JSON.stringify(chosen)} is not the bailiff program`);
  }
  const carried = fileURLToPath(new URL(`../../program/${platform}`, import.meta.url));
  // A project, which may be the untrusted workspace, can supply the entries that are left out.
  const trusted = (process.env.PATH ?? "")
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder) && !folder.includes("node_modules"));
  const lacksLoader = loader !== undefined && !existsSync(loader);
  const folders = lacksLoader ? trusted : [carried, ...trusted];
  const found = folders.map((folder) => path.join(folder, name)).find(isProgram);
  if (found) return found;
  const cause = lacksLoader
    ? `this package's ${name} needs glibc, and there is no ${loader}`
    : `this package carries no ${name} for ${platform}`;
  throw new ProgramNotFoundError(`${cause}; put one on the PATH or in BAILIFF_PROGRAM`);
}
