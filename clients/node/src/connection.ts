// JSON-RPC with one `bailiff serve`.

import { spawn } from "node:child_process";
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { Socket } from "node:net";

import { CallFailedError, ProgramNotFoundError, ServerClosedError } from "./errors.js";
import type { CallError } from "./messages.js";

const MAX_REQUEST_BYTES = 16 << 20;
const KEPT_STDERR = 8192;

interface Message {
  id?: string | null;
  method?: string;
  params?: { callId?: string };
  result?: unknown;
  error?: CallError;
}

/** Hears the notices of one call. */
export interface Listener {
  notice(method: string, params: unknown, bytes: number): void;
  /** It wants no more for now. */
  full(): boolean;
  closed(error: Error): void;
}

/** Answers one of the server's requests. It never rejects. */
export type Ask = (method: string, params: unknown, signal: AbortSignal) => Promise<object>;

export function toError(error: CallError): CallFailedError {
  return new CallFailedError(error.message, error.data?.status ?? "UNKNOWN");
}

export class Connection {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #calls = new Map<
    string,
    { resolve(result: unknown): void; reject(error: Error): void }
  >();
  readonly #listeners = new Map<string, Listener>();
  readonly #questions = new Map<string, AbortController>();
  readonly #ended: Promise<void>;
  #lastId = 0;
  #line = "";
  #stderr = "";
  #closed: Error | undefined;

  constructor(
    program: string,
    args: string[],
    env: Record<string, string | undefined> | undefined,
    policyText: string,
    private readonly ask: Ask,
  ) {
    const child = spawn(program, args, { env, windowsHide: true });
    this.#child = child;
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      this.#read(text);
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
    });
    // The server's end says more than a failed write does.
    child.stdin.on("error", () => undefined);
    child.stdin.write(policyText);
    child.on("error", (cause) => {
      this.#fail(new ProgramNotFoundError(`cannot start ${program}: ${cause.message}`, { cause }));
    });
    this.#ended = new Promise((resolve) => {
      child.on("close", (status, signal) => {
        const how = `bailiff serve ended with ${signal ?? `status ${String(status)}`}`;
        this.#fail(new ServerClosedError(`${how}\n${this.#stderr}`.trim()));
        resolve();
      });
    });
  }

  newId(): string {
    return String(++this.#lastId);
  }

  call(id: string, method: string, params: object): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw this.#closed;
      this.#send({ id, method, params });
      this.#calls.set(id, { resolve, reject });
      this.regulate();
    });
  }

  notify(method: string, params: object): void {
    if (!this.#closed) this.#send({ method, params });
  }

  listen(id: string, listener: Listener | undefined): void {
    if (listener) this.#listeners.set(id, listener);
    else this.#listeners.delete(id);
    this.regulate();
  }

  /**
   * Stops reading while every reader is behind, which holds their commands back. All calls share
   * one pipe, so it reads on if anyone waits. An idle connection does not keep Node alive.
   */
  regulate(): void {
    const { stdin, stdout, stderr } = this.#child;
    const wanted = [...this.#calls.keys(), ...this.#listeners.keys()];
    const busy = wanted.length > 0 || this.#closed !== undefined;
    const pipes = [stdin, stdout, stderr].filter((pipe) => pipe instanceof Socket);
    for (const handle of [this.#child, ...pipes]) {
      if (busy) handle.ref();
      else handle.unref();
    }
    const behind = wanted.length > 0 && wanted.every((id) => this.#listeners.get(id)?.full());
    if (behind) stdout.pause();
    else stdout.resume();
  }

  /** The server answers what it has read, stops its attached jobs, and exits. */
  async close(): Promise<void> {
    for (const callId of this.#calls.keys()) this.notify("Cancel", { callId });
    this.#fail(new ServerClosedError("Bailiff was closed"));
    await this.#ended;
  }

  #send(message: object): void {
    const line = JSON.stringify({ jsonrpc: "2.0", ...message });
    // The server could not say which call either fault belongs to.
    if (Buffer.byteLength(line) > MAX_REQUEST_BYTES) {
      throw new CallFailedError("the request is over 16 MiB", "RESOURCE_EXHAUSTED");
    }
    if (/(?<!\\)(?:\\\\)*\\ud[89a-f]/.test(line)) {
      throw new CallFailedError("the request holds half a surrogate pair", "INVALID_ARGUMENT");
    }
    this.#child.stdin.write(`${line}\n`);
  }

  #read(text: string): void {
    const pieces = text.split("\n");
    const rest = pieces.pop() ?? "";
    try {
      for (const piece of pieces) {
        const line = this.#line + piece;
        this.#line = "";
        this.#receive(JSON.parse(line) as Message, line.length);
      }
      this.#line += rest;
    } catch (cause) {
      this.#fail(new ServerClosedError("the server's answer cannot be read", { cause }));
      this.#child.kill();
    }
    this.regulate();
  }

  #receive({ id, method, params, result, error }: Message, bytes: number): void {
    if (method && id) {
      void this.#answer(id, method, params);
    } else if (method === "Cancel") {
      this.#questions.get(params?.callId ?? "")?.abort();
    } else if (method) {
      this.#listeners.get(params?.callId ?? "")?.notice(method, params, bytes);
    } else if (id) {
      if (error) this.#calls.get(id)?.reject(toError(error));
      else this.#calls.get(id)?.resolve(result);
      this.#calls.delete(id);
    }
  }

  async #answer(id: string, method: string, params: unknown): Promise<void> {
    const withdrawal = new AbortController();
    this.#questions.set(id, withdrawal);
    const result = await this.ask(method, params, withdrawal.signal);
    this.#questions.delete(id);
    if (!this.#closed) this.#send({ id, result });
  }

  #fail(error: Error): void {
    const cause = (this.#closed ??= error);
    this.#child.stdin.end();
    for (const call of this.#calls.values()) call.reject(cause);
    for (const listener of this.#listeners.values()) listener.closed(cause);
    for (const question of this.#questions.values()) question.abort();
    this.#calls.clear();
    this.#listeners.clear();
    this.regulate();
  }
}
