import { accessSync, constants, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { ProgramNotFoundError, UnsupportedPlatformError } from "./errors.js";

const PROGRAM_NAMES = new Map([
  ["linux-x64", "bailiff"],
  ["win32-x64", "bailiff.exe"],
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
  const name = PROGRAM_NAMES.get(platform);
  if (!name) throw new UnsupportedPlatformError(platform, [...PROGRAM_NAMES.keys()]);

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
  const found = [carried, ...trusted].map((folder) => path.join(folder, name)).find(isProgram);
  if (found) return found;
  throw new ProgramNotFoundError(
    `this package carries no ${name} for ${platform}; put one on the PATH or in BAILIFF_PROGRAM`,
  );
}
