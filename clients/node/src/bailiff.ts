import { inspect } from "node:util";

import { Connection } from "./connection.js";
import type { Ask } from "./connection.js";
import type * as v1 from "./messages.js";
import { findProgram } from "./program.js";
import { Runner } from "./runner.js";
import { decode, encode } from "./wire.js";
import type { Init } from "./wire.js";

/** With `remember`, the runner gives the same answer to the same question from then on. */
export type Approval = boolean | { approved: boolean; remember?: boolean };

export interface ApprovalContext {
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
  /** Empty for the first runner. */
  runnerId: string;
}

export interface Options {
  /** The folder that commands work in. Default the current one. */
  workspace?: string | undefined;
  /** A file, "builtin:NAME" or the policy itself. Default "builtin:everyday". */
  policy?: string | Init<v1.Policy> | undefined;
  /** In place of `policy`: what a policy's file would hold. */
  policyText?: string | undefined;
  /** A policy that `policy` can only narrow, such as an organisation's. */
  ceiling?: string | undefined;
  /** Decides an ASK, which is otherwise a refusal. An exception declines. */
  approve?:
    | ((request: v1.ApprovalRequest, context: ApprovalContext) => Approval | Promise<Approval>)
    | undefined;
  /** Gives the secret of a credential that has `from_callback`. Without one, nothing is sent. */
  credential?:
    | ((
        request: v1.CredentialRequest,
        context: ApprovalContext,
      ) => string | undefined | Promise<string | undefined>)
    | undefined;
  /** Each folder directly in one of these can be the workspace of `openRunner`. */
  workspacesIn?: readonly string[] | undefined;
  /** Lets `approve` and `publishResident` give a resident more than the policy does. */
  grants?: boolean | undefined;
  /** Whose jobs this host sees. Default a key made from the policy and the workspace. */
  owner?: string | undefined;
  /** A name for this machine, which `systemInfo` gives. */
  deviceId?: string | undefined;
  /** Runs at once. More wait their turn. Default 64. */
  maxRuns?: number | undefined;
  /** Sandboxes kept ready for each runner. Default 2. */
  prepared?: number | undefined;
  /** The `bailiff` program. See `findProgram`. */
  program?: string | undefined;
  /** The environment that the policy passes variables from. Default this process's. */
  env?: Record<string, string | undefined> | undefined;
}

const FLAGS: Record<keyof Options, string | null> = {
  workspace: "--workspace",
  policy: null,
  policyText: null,
  ceiling: "--ceiling",
  workspacesIn: "--workspaces-in",
  grants: "--grants",
  owner: "--owner",
  deviceId: "--device-id",
  maxRuns: "--max-runs",
  prepared: "--prepared",
  approve: null,
  credential: null,
  program: null,
  env: null,
};

function textOfPolicy({ policy, policyText }: Options): string | undefined {
  if (policyText !== undefined) {
    if (policy !== undefined) throw new TypeError("give policy or policyText, and not both");
    if (typeof policyText !== "string") throw new TypeError("policyText must be a string");
    return policyText;
  }
  if (typeof policy === "string" && /\n|^\s*(\{|version\s*:)/.test(policy)) {
    throw new TypeError("a string in policy names a file; give its text as policyText");
  }
  const isPlain = Object.prototype.toString.call(policy) === "[object Object]";
  if (!isPlain) return undefined;
  const settings = encode("Policy", policy) as Partial<v1.Policy>;
  return JSON.stringify({ ...settings, version: settings.version ?? 1 }, null, 1);
}

function withValue(flag: string, name: string, value: unknown): string[] {
  if (typeof value === "string" || typeof value === "number") return [flag, String(value)];
  throw new TypeError(`the option ${name} cannot be ${inspect(value, { depth: 0 })}`);
}

function serveArguments(options: Options, policyText: string | undefined): string[] {
  const flags = Object.entries(options).flatMap(([name, value]: [string, unknown]) => {
    // A misspelt `policy` must not mean the default one.
    if (!Object.hasOwn(FLAGS, name)) throw new TypeError(`Bailiff has no option ${name}`);
    const flag = FLAGS[name as keyof Options];
    if (flag === null || value === undefined) return [];
    if (name === "grants") return value === true ? [flag] : [];
    return [value].flat().flatMap((item) => withValue(flag, name, item));
  });
  if (policyText !== undefined) {
    return [...flags, "--policy-bytes", String(Buffer.byteLength(policyText))];
  }
  // Named, since the command line's own default would accept a weaker sandbox.
  return [...flags, ...withValue("--policy", "policy", options.policy ?? "builtin:everyday")];
}

async function askApproval({ approve }: Options, params: unknown, signal: AbortSignal) {
  const { request, runnerId } = decode("ApprovalQuestion", params) as v1.ApprovalQuestion;
  // Checked strictly, for callers without types: "no" is truthy.
  const answer: unknown = request && (await approve?.(request, { signal, runnerId }));
  const { approved, remember } = Object(answer) as Record<string, unknown>;
  return { approved: answer === true || approved === true, remember: remember === true };
}

async function askCredential({ credential }: Options, params: unknown, signal: AbortSignal) {
  const { request, runnerId } = decode("CredentialQuestion", params) as v1.CredentialQuestion;
  const secret: unknown = (request && (await credential?.(request, { signal, runnerId }))) ?? "";
  if (typeof secret !== "string" || /\p{Surrogate}/u.test(secret)) {
    throw new TypeError("a secret must be a well-formed string");
  }
  return { secret };
}

/** An empty answer declines. */
function asker(options: Options): Ask {
  return async (method, params, signal) => {
    try {
      if (method === "Approve") return await askApproval(options, params, signal);
      if (method === "GetCredential") return await askCredential(options, params, signal);
    } catch (error) {
      const name = method === "Approve" ? "approve" : "credential";
      if (!signal.aborted) process.emitWarning(`Bailiff's ${name} threw: ${String(error)}`);
    }
    return {};
  };
}

/** A `bailiff serve` of this process's own, and its first runner. */
export class Bailiff extends Runner {
  static async start(options: Options = {}): Promise<Bailiff> {
    const policyText = textOfPolicy(options);
    const connection = new Connection(
      findProgram(options.program),
      ["serve", ...serveArguments(options, policyText)],
      options.env,
      policyText ?? "",
      asker({ ...options }),
    );
    const bailiff = new Bailiff(connection, "");
    try {
      await bailiff.call("Initialize", { answersApprovals: options.approve !== undefined }, {});
    } catch (error) {
      await bailiff.close();
      throw error;
    }
    return bailiff;
  }

  /** Another runner, with a workspace of its own and a policy that can only be narrower. */
  async openRunner(request: Init<v1.OpenRunnerRequest> = {}): Promise<Runner> {
    const opened = (await this.call("OpenRunner", request, {})) as v1.OpenRunnerResponse;
    return new Runner(this.connection, opened.runnerId);
  }

  /** Cancels every call, stops the attached jobs, and waits for the server's end. */
  override close(): Promise<void> {
    return this.connection.close();
  }
}
