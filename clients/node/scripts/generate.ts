// Writes src/messages.ts from the service's descriptor set, which is the first argument.

import { readFileSync, writeFileSync } from "node:fs";

import { createFileRegistry, fromBinary, ScalarType } from "@bufbuild/protobuf";
import type { DescEnum, DescField, DescFile, DescMessage } from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";

// Where each kind of declaration is listed in its parent, by descriptor.proto's field numbers.
const IN_FILE = { message: 4, enum: 5 };
const IN_MESSAGE = { field: 2, message: 3, enum: 4 };

// These have methods of their own in runner.ts and bailiff.ts, or are not for a caller.
const BY_HAND = new Set(
  "Run Initialize Cancel OpenRunner CloseRunner Subscribe Unsubscribe".split(" "),
);

const TYPESCRIPT: Record<string, string> = { bytes: "Uint8Array", int64: "number" };

function pathOf(item: DescMessage | DescEnum | DescField): number[] {
  if (item.kind === "field") {
    return [...pathOf(item.parent), IN_MESSAGE.field, item.parent.proto.field.indexOf(item.proto)];
  }
  const { parent, file } = item;
  const index =
    item.kind === "enum"
      ? (parent ?? file).proto.enumType.indexOf(item.proto)
      : (parent?.proto.nestedType ?? file.proto.messageType).indexOf(item.proto);
  return parent ? [...pathOf(parent), IN_MESSAGE[item.kind], index] : [IN_FILE[item.kind], index];
}

function comment(file: DescFile, path: number[], indent = ""): string {
  const text = file.proto.sourceCodeInfo?.location
    .find((location) => location.path.join() === path.join())
    ?.leadingComments.replaceAll("\n", "")
    .replace(/`\w+`/g, (name) =>
      name.replace(/_([a-z])/g, (_, first: string) => first.toUpperCase()),
    )
    .replaceAll("*/", "*\\/");
  return text ? `${indent}/**${text} */\n` : "";
}

function nameOf(type: DescMessage | DescEnum): string {
  return (type.parent ? nameOf(type.parent) : "") + type.name;
}

// What src/wire.ts needs to know of one value.
function kindOf(field: DescField): string {
  if (field.message) return nameOf(field.message);
  if (field.enum) return "string";
  const name = ScalarType[field.scalar];
  if (name.endsWith("64")) return "int64";
  return { BOOL: "boolean", BYTES: "bytes", STRING: "string" }[name] ?? "number";
}

function mayBeUnset(field: DescField): boolean {
  const repeats = field.fieldKind === "list" || field.fieldKind === "map";
  return !repeats && field.presence !== FeatureSet_FieldPresence.IMPLICIT;
}

function declareField(field: DescField): string {
  const kind = kindOf(field);
  let type = field.enum ? nameOf(field.enum) : (TYPESCRIPT[kind] ?? kind);
  if (field.fieldKind === "list") type = `${type}[]`;
  if (field.fieldKind === "map") type = `Record<string, ${type}>`;
  const about = comment(field.parent.file, pathOf(field), "  ");
  return `${about}  ${field.jsonName}${mayBeUnset(field) ? "?" : ""}: ${type};\n`;
}

function declare(type: DescMessage | DescEnum): string {
  const about = comment(type.file, pathOf(type));
  if (type.kind === "message") {
    return `${about}export interface ${nameOf(type)} {\n${type.fields.map(declareField).join("")}}\n`;
  }
  const values = type.values.map(
    (value, index) => `${comment(type.file, [...pathOf(type), 2, index], "  ")}  | "${value.name}"`,
  );
  return `${about}export type ${nameOf(type)} =\n${values.join("\n")};\n`;
}

function shapeOf(type: DescMessage): string {
  const fields = type.fields.map((field) => {
    const kind = kindOf(field);
    const zeros: Record<string, unknown> = { boolean: false, number: 0, int64: 0 };
    const zero = field.enum?.values[0]?.name ?? zeros[kind] ?? "";
    const shape =
      field.fieldKind === "list" || field.fieldKind === "map"
        ? { kind, many: field.fieldKind }
        : { kind, zero: mayBeUnset(field) ? undefined : zero };
    return [field.jsonName, shape];
  });
  return `  ${nameOf(type)}: ${JSON.stringify(Object.fromEntries(fields))},\n`;
}

const [, , descriptors] = process.argv;
if (!descriptors) throw new Error("usage: generate.js DESCRIPTOR_SET");
const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(descriptors)));
const service = registry.getService("bailiff.v1.Bailiff");
if (!service) throw new Error(`${descriptors} does not describe the service`);
const types = [...registry].filter((type) => type.kind === "message" || type.kind === "enum");

const methods = service.methods
  .filter((method) => !BY_HAND.has(method.name))
  .map(({ name, localName, input, output }) => {
    const about = comment(input.file, pathOf(input), "  ");
    return `${about}  ${localName}(request: Init<${input.name}> = {}, options: Abortable = {}): Promise<${output.name}> {
    return this.call("${name}", request, options) as Promise<${output.name}>;
  }\n`;
  });
const signatures = service.methods.map(
  ({ name, input, output }) => `  ${name}: ["${input.name}", "${output.name}"],\n`,
);

writeFileSync(
  "src/messages.ts",
  `// Made from proto/ by scripts/generate.ts.

import type { Abortable, Init, Shapes } from "./wire.js";

${types.map(declare).join("\n")}
/** The service's methods that need no more than a request and an answer. */
export abstract class Methods {
  protected abstract call(method: Method, request: object, options: Abortable): Promise<unknown>;

${methods.join("\n")}}

export type Method = keyof typeof signatures;

export const signatures = {\n${signatures.join("")}} as const;

export const shapes: Shapes = {
${types
  .filter((type) => type.kind === "message")
  .map(shapeOf)
  .join("")}};
`,
);
