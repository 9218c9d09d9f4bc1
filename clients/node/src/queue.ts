import { CallFailedError } from "./errors.js";

const FULL_BYTES = 4 << 20;
const MOST_BYTES = 512 << 20;

/** What the server has sent to one reader, who has not taken it yet. */
export class Queue<Item> {
  #items: { item: Item; bytes: number }[] = [];
  #bytes = 0;
  #reading = false;
  #end: { error?: Error } | undefined;
  #wake: (() => void) | undefined;

  /** `onChange` is called when `full` may have changed. */
  constructor(private readonly onChange: () => void) {}

  /** Only a reader who has begun holds the server back. */
  get full(): boolean {
    return this.#reading && !this.#end && this.#bytes >= FULL_BYTES;
  }

  push(item: Item, bytes: number): void {
    if (this.#end) return;
    if (this.#bytes + bytes > MOST_BYTES) {
      this.end(new CallFailedError("the reader is over 512 MiB behind", "RESOURCE_EXHAUSTED"));
      return;
    }
    this.#items.push({ item, bytes });
    this.#bytes += bytes;
    this.#wake?.();
  }

  /** The reader gets what is queued first. */
  end(error?: Error): void {
    this.#end ??= error ? { error } : {};
    this.#wake?.();
    this.onChange();
  }

  async *read(): AsyncGenerator<Item, void> {
    this.#reading = true;
    try {
      while (this.#items.length > 0 || !this.#end) {
        if (this.#items.length === 0) await new Promise<void>((wake) => (this.#wake = wake));
        for (const { item, bytes } of this.#items.splice(0)) {
          this.#bytes -= bytes;
          this.onChange();
          yield item;
        }
      }
      if (this.#end.error) throw this.#end.error;
    } finally {
      this.#items = [];
      this.end();
    }
  }
}
