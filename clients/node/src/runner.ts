import { toError } from "./connection.js";
import type { Connection, Listener } from "./connection.js";
import { CallFailedError, RunAbortedError } from "./errors.js";
import { Methods, signatures } from "./messages.js";
import type * as v1 from "./messages.js";
import { Queue } from "./queue.js";
import { decode, encode } from "./wire.js";
import type { Abortable, Init } from "./wire.js";

/** A run's result. The streams are empty if the command never started. */
export type Result = v1.RunResult & { stdout: v1.Output; stderr: v1.Output };

/** A piece of live output, which never ends inside a character. */
export type Chunk = v1.OutputChunk & { text: string };

export interface RunOptions extends Abortable {
  /** Publishes the policy's ports, as for a job. */
  publishPorts?: boolean | undefined;
}

/** A run's output as it comes, for one reader. Leaving the loop early cancels the run. */
export interface LiveRun extends AsyncIterable<Chunk> {
  readonly result: Promise<Result>;
}

interface Routing {
  id?: string;
  streamOutput?: boolean;
}

function withStreams(answer: unknown): Result {
  const empty = () => decode("Output", {}) as v1.Output;
  return { stdout: empty(), stderr: empty(), ...(answer as v1.RunResult) };
}

function saysCancelled(answer: unknown): boolean {
  const { outcome, refusal } = answer as Partial<v1.RunResult & v1.StartJobResponse>;
  return (outcome ?? refusal?.outcome) === "CANCELLED";
}

/** One workspace and one policy. Its runs, jobs and file operations share a private /tmp. */
export class Runner extends Methods implements AsyncDisposable {
  /** Use `Bailiff.start` or `openRunner`. */
  constructor(
    protected readonly connection: Connection,
    readonly runnerId: string,
  ) {
    super();
  }

  /** When it settles, none of the command's processes is alive. */
  async run(request: Init<v1.RunRequest>, options: RunOptions = {}): Promise<Result> {
    return withStreams(await this.call("Run", request, options));
  }

  /** Starts a run at once. The command waits while its reader is behind. */
  stream(request: Init<v1.RunRequest>, options: RunOptions = {}): LiveRun {
    const id = this.connection.newId();
    const queue = this.#listen<Chunk>(id, (method, params, bytes) => {
      if (method !== "OnOutput") return;
      const { chunk } = decode("OutputNotice", params) as Required<v1.OutputNotice>;
      queue.push({ ...chunk, text: Buffer.from(chunk.data).toString() }, bytes);
    });
    const result = this.call("Run", request, options, { id, streamOutput: true }).then(withStreams);
    const ended = result
      .then(
        () => undefined,
        (error: unknown) => error as Error,
      )
      .then((error) => {
        queue.end(error);
        this.connection.listen(id, undefined);
      });
    const cancel = () => {
      this.connection.notify("Cancel", { callId: id });
    };
    return {
      result,
      async *[Symbol.asyncIterator]() {
        try {
          yield* queue.read();
        } finally {
          cancel();
          await ended;
        }
      },
    };
  }

  /** Jobs' events, output included. With a `jobId` they end when that job has. */
  async *events(
    request: Init<v1.SubscribeRequest> = {},
    { signal }: Abortable = {},
  ): AsyncGenerator<v1.JobEvent, void> {
    const id = this.connection.newId();
    const queue = this.#listen<v1.JobEvent>(id, (method, params, bytes) => {
      if (method === "OnJobEvent") {
        queue.push((decode("JobEventNotice", params) as Required<v1.JobEventNotice>).event, bytes);
      } else if (method === "OnSubscriptionEnd") {
        const { error } = params as v1.SubscriptionEndNotice;
        queue.end(error && toError(error));
      }
    });
    const abort = () => {
      queue.end(signal?.reason as Error);
    };
    signal?.addEventListener("abort", abort);
    let subscription: v1.SubscribeResponse | undefined;
    try {
      subscription = (await this.call(
        "Subscribe",
        request,
        { signal },
        { id },
      )) as v1.SubscribeResponse;
      yield* queue.read();
    } finally {
      signal?.removeEventListener("abort", abort);
      this.connection.listen(id, undefined);
      if (subscription) this.connection.notify("Unsubscribe", subscription);
    }
  }

  /** Cancels its calls and stops its attached jobs. */
  async close(): Promise<void> {
    await this.call("CloseRunner", {}, {});
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  protected override async call(
    method: v1.Method,
    request: object,
    { signal, publishPorts }: RunOptions,
    { id = this.connection.newId(), streamOutput }: Routing = {},
  ): Promise<unknown> {
    signal?.throwIfAborted();
    if (typeof request !== "object") {
      throw new CallFailedError("a request must be an object", "INVALID_ARGUMENT");
    }
    const [input, output] = signatures[method];
    const _call = { runnerId: this.runnerId, streamOutput, publishPorts };
    const cancel = () => {
      this.connection.notify("Cancel", { callId: id });
    };
    signal?.addEventListener("abort", cancel);
    try {
      const params = { ...(encode(input, request) as object), _call };
      const answer = decode(output, await this.connection.call(id, method, params));
      if (signal?.aborted && saysCancelled(answer)) {
        if (method === "Run") throw new RunAbortedError(signal.reason, withStreams(answer));
        signal.throwIfAborted();
      }
      return answer;
    } catch (error) {
      if (error instanceof CallFailedError && error.status === "CANCELLED")
        signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  #listen<Item>(id: string, notice: Listener["notice"]): Queue<Item> {
    const queue = new Queue<Item>(() => {
      this.connection.regulate();
    });
    this.connection.listen(id, {
      notice,
      full: () => queue.full,
      closed: (error) => {
        queue.end(error);
      },
    });
    return queue;
  }
}
