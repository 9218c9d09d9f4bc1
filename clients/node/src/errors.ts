import type { Result } from "./runner.js";

/** Every error of this package. A refused or killed command is a result, and not an error. */
export class BailiffError extends Error {
  override name = "BailiffError";
}

/** Bailiff does not run on this operating system or processor. */
export class UnsupportedPlatformError extends BailiffError {
  override name = "UnsupportedPlatformError";

  constructor(
    /** Such as "darwin-arm64". */
    readonly platform: string,
    readonly supported: readonly string[],
  ) {
    super(`Bailiff does not run on ${platform}, only on ${supported.join(", ")}`);
  }
}

/** The `bailiff` program is missing, or cannot be started. */
export class ProgramNotFoundError extends BailiffError {
  override name = "ProgramNotFoundError";
}

/** The server is gone: it refused its policy or workspace, was closed, or was killed. */
export class ServerClosedError extends BailiffError {
  override name = "ServerClosedError";
}

/** A run's signal aborted it. `cause` is the signal's reason, whose name and message it has. */
export class RunAbortedError extends BailiffError {
  constructor(
    reason: unknown,
    /** With the outcome "CANCELLED", and the output so far. */
    readonly result: Result,
  ) {
    // A DOMException may be of another realm, and so no Error.
    const { name, message } = Object(reason) as Partial<Error>;
    super(message ?? String(reason), { cause: reason });
    this.name = name ?? "AbortError";
  }
}

/** One call failed. The server goes on. */
export class CallFailedError extends BailiffError {
  override name = "CallFailedError";

  constructor(
    message: string,
    /** The name of a canonical status code, such as "NOT_FOUND" or "PERMISSION_DENIED". */
    readonly status: string,
  ) {
    super(message);
  }
}
