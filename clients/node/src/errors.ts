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
    super(`Bailiff does not run on ${platform}, only on ${supported.join(" and ")}`);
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
