#ifndef BAILIFF_RUNNER_CONTRACT_KEYWORDS_H_
#define BAILIFF_RUNNER_CONTRACT_KEYWORDS_H_

// The keywords of JSON Schema draft 7: how each is written, and what it asks of
// a value.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "re2/re2.h"
#include "runner/contract/document.h"

namespace bailiff::contract {

class Checker;
struct SchemaPart;
struct SchemaRule;

// What a keyword takes.
enum class Argument : uint8_t {
  kAnything,
  kBoolean,
  kNumber,
  kPositiveNumber,
  kCount,
  kList,
  kNames,
  kTypes,
  kPattern,
  kReference,
  kSchema,
  kSchemas,
  kSchemaOrSchemas,
  kSchemasByName,
  kSchemasByPattern,
  kSchemasOrNamesByName,
  // Of a later draft. Ignoring it would let through what it refuses.
  kUnsupported,
};

struct Keyword {
  absl::string_view name;
  Argument argument;
  // It has nothing to say of a value of another type.
  std::optional<Json::Type> applies_to;
  // Null for one that only another keyword reads.
  bool (Checker::*check)(const SchemaRule&, const Json&) = nullptr;
  // What is wrong if that fails. $0 is the argument.
  absl::string_view problem;
};

// Null for an annotation, as "format" and "description" are.
const Keyword* FindKeyword(absl::string_view name);

bool IsTypeName(absl::string_view name);

// One keyword, as a schema uses it.
struct SchemaRule {
  const SchemaPart& owner;
  const Keyword& keyword;
  const Json& argument;
  // The argument's subschemas and patterns, in its own order. A list of names
  // among them has a null part.
  std::vector<const SchemaPart*> parts;
  std::vector<std::unique_ptr<RE2>> patterns;
};

// A schema, or one of its subschemas.
struct SchemaPart {
  const SchemaRule* Find(absl::string_view keyword) const;

  // The schema `false`.
  bool refuses_all = false;
  std::vector<SchemaRule> rules;
};

std::optional<Fault> FirstFault(const SchemaPart& schema, const Json& document);

}  // namespace bailiff::contract

#endif  // BAILIFF_RUNNER_CONTRACT_KEYWORDS_H_
