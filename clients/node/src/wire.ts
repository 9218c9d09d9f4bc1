// Converts between the package's messages and protobuf's JSON mapping, in which bytes are base64,
// 64-bit numbers are strings, and a field with its default value is left out.

import { shapes } from "./messages.js";

/** A message as a caller writes it: any field can be left out, and bytes can be text. */
export type Init<T> = T extends Uint8Array
  ? Uint8Array | string
  : T extends (infer Item)[]
    ? readonly Init<Item>[]
    : T extends object
      ? { [Field in keyof T]?: Init<T[Field]> | undefined }
      : T;

export interface Abortable {
  /**
   * Cancels the call, which then rejects with the signal's reason unless it had its effect.
   * A run that was under way rejects with `RunAbortedError`, which has its output so far.
   */
  signal?: AbortSignal | undefined;
}

interface FieldShape {
  /** A scalar's kind, or a message's name. */
  kind: string;
  many?: "list" | "map";
  /** Unset if the field can be. */
  zero?: unknown;
}

export type Shapes = Record<string, Record<string, FieldShape>>;

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function mapValues(record: Record<string, unknown>, map: (value: unknown, key: string) => unknown) {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

function convertField(field: FieldShape, value: unknown, convert: typeof encode): unknown {
  const one = (item: unknown) => convert(field.kind, item);
  if (field.many === "list") return Array.isArray(value) ? value.map(one) : value;
  if (field.many === "map") return isRecord(value) ? mapValues(value, one) : value;
  return one(value);
}

/** What does not fit is passed on, for the server to name in its error. */
export function encode(kind: string, value: unknown): unknown {
  if (kind === "bytes" && (typeof value === "string" || value instanceof Uint8Array)) {
    return Buffer.from(value).toString("base64");
  }
  // JSON would make these null, which means "unset".
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) {
    return String(value);
  }
  const fields = shapes[kind];
  if (!fields || !isRecord(value)) return value;
  return mapValues(value, (member, name) => {
    const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
    return field ? convertField(field, member, encode) : member;
  });
}

export function decode(kind: string, value: unknown): unknown {
  if (kind === "bytes") return Buffer.from(value as string, "base64");
  if (kind === "int64" || kind === "number") return Number(value);
  const fields = shapes[kind];
  if (!fields || !isRecord(value)) return value;
  const message = { ...value };
  for (const [name, field] of Object.entries(fields)) {
    const member = value[name] ?? (field.many ? { list: [], map: {} }[field.many] : field.zero);
    if (member !== undefined) message[name] = convertField(field, member, decode);
  }
  return message;
}
