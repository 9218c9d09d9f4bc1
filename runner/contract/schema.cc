#include "runner/contract/schema.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/utf8.h"

namespace bailiff::contract {
namespace {

constexpr size_t kLargestSchema = size_t{1} << 20;
constexpr size_t kMostParts = 4096;
constexpr size_t kMostPatterns = 256;
constexpr int kDeepestPart = 128;

absl::Status BadSchema(const std::string& place, absl::string_view problem) {
  return absl::InvalidArgumentError(
      Fault{v1::OUTPUT_OFF_SCHEMA, place, EscapeForDisplay(problem)}.InWords());
}

std::string DecodeFragment(absl::string_view fragment) {
  std::string decoded;
  for (size_t i = 0; i < fragment.size(); ++i) {
    if (fragment[i] == '%' && i + 2 < fragment.size()) {
      decoded += absl::HexStringToBytes(fragment.substr(i + 1, 2));
      i += 2;
    } else {
      decoded += fragment[i];
    }
  }
  return decoded;
}

// JavaScript's \u00e9 is RE2's \x{00e9}.
std::string ForRe2(absl::string_view pattern) {
  std::string translated;
  while (!pattern.empty()) {
    const bool unicode = absl::ConsumePrefix(&pattern, "\\u");
    const absl::string_view piece =
        pattern.substr(0, unicode ? 4 : (pattern[0] == '\\' ? 2 : 1));
    absl::StrAppend(&translated, unicode ? "\\x{" : "", piece,
                    unicode ? "}" : "");
    pattern.remove_prefix(piece.size());
  }
  return translated;
}

bool IsListOfNames(const Json& value) {
  return value.type == Json::kArray &&
         std::ranges::all_of(value.children, [](const Json& name) {
           return name.type == Json::kString;
         });
}

// Subschemas and patterns are looked at when they are read.
bool Suits(Argument argument, const Json& value) {
  switch (argument) {
    case Argument::kBoolean:
      return value.type == Json::kBoolean;
    case Argument::kNumber:
      return value.type == Json::kNumber;
    case Argument::kPositiveNumber:
      return value.type == Json::kNumber && NumberOf(value) > 0;
    case Argument::kCount:
      return IsInteger(value) && NumberOf(value) >= 0;
    case Argument::kList:
    case Argument::kSchemas:
      return value.type == Json::kArray;
    case Argument::kNames:
      return IsListOfNames(value);
    case Argument::kTypes:
      return IsListOfNames(value)
                 ? std::ranges::all_of(value.children, IsTypeName, &Json::text)
                 : value.type == Json::kString && IsTypeName(value.text);
    case Argument::kPattern:
    case Argument::kReference:
      return value.type == Json::kString;
    case Argument::kSchemasByName:
    case Argument::kSchemasByPattern:
    case Argument::kSchemasOrNamesByName:
      return value.type == Json::kObject;
    default:
      return true;
  }
}

// Turns a schema's text into parts, and refuses what could not be checked.
class SchemaReader {
 public:
  SchemaReader(const Json& root, std::deque<SchemaPart>& parts)
      : root_(root), parts_(parts) {}

  absl::Status Run() {
    RETURN_IF_ERROR(PartFor(root_, "", 0).status());
    return HasCycle() ? BadSchema("", "its references lead round in a circle")
                      : absl::OkStatus();
  }

 private:
  absl::StatusOr<const SchemaPart*> PartFor(const Json& schema,
                                            const std::string& place,
                                            int depth) {
    const SchemaPart*& known = known_[&schema];
    if (known != nullptr) return known;
    if (parts_.size() == kMostParts || depth > kDeepestPart) {
      return BadSchema("", "it has over 4096 subschemas, or nests too deep");
    }
    if (schema.type != Json::kObject && schema.type != Json::kBoolean) {
      return BadSchema(place, "a schema is an object, true or false");
    }
    SchemaPart& part = parts_.emplace_back();
    known = &part;
    part.refuses_all = schema.text == "false";
    for (const Json& argument : schema.children) {
      const Keyword* keyword = FindKeyword(argument.name);
      if (keyword == nullptr) continue;
      part.rules.push_back({part, *keyword, argument});
      RETURN_IF_ERROR(ReadArgument(part.rules.back(),
                                   PointerTo(place, argument.name), depth + 1));
    }
    return known;
  }

  absl::Status ReadArgument(SchemaRule& rule, const std::string& place,
                            int depth) {
    using enum Argument;
    const Argument kind = rule.keyword.argument;
    const Json& value = rule.argument;
    const auto add_part = [&](const Json& schema,
                              const std::string& at) -> absl::Status {
      ASSIGN_OR_RETURN(const SchemaPart* part, PartFor(schema, at, depth));
      rule.parts.push_back(part);
      return absl::OkStatus();
    };
    if (!Suits(kind, value)) {
      return BadSchema(place, "the keyword cannot have this value");
    }
    switch (kind) {
      case kUnsupported:
        return BadSchema(place, "only the keywords of draft 7 are supported");
      case kPattern:
        return AddPattern(value.text, place, rule);
      case kReference: {
        ASSIGN_OR_RETURN(const std::string pointer,
                         PointerIn(value.text, place));
        const Json* target = Follow(pointer);
        return target != nullptr
                   ? add_part(*target, pointer)
                   : BadSchema(place, "the reference leads nowhere");
      }
      case kSchema:
        return add_part(value, place);
      case kSchemaOrSchemas:
        if (value.type != Json::kArray) return add_part(value, place);
        break;
      case kSchemas:
      case kSchemasByName:
      case kSchemasByPattern:
      case kSchemasOrNamesByName:
        break;
      default:
        return absl::OkStatus();
    }
    for (const Json& child : value.children) {
      if (kind == kSchemasByPattern) {
        RETURN_IF_ERROR(AddPattern(child.name, place, rule));
      }
      if (kind == kSchemasOrNamesByName && IsListOfNames(child)) {
        rule.parts.push_back(nullptr);
      } else {
        RETURN_IF_ERROR(add_part(child, PointerTo(place, value.KeyOf(child))));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> PointerIn(absl::string_view reference,
                                        const std::string& place) const {
    if (const Json* id = ChildOf(&root_, "$id")) {
      absl::ConsumePrefix(&reference, absl::StripSuffix(id->text, "#"));
    }
    if (absl::ConsumePrefix(&reference, "#")) return DecodeFragment(reference);
    return BadSchema(place,
                     "a reference must start with \"#\": other documents are "
                     "never fetched");
  }

  const Json* Follow(absl::string_view pointer) const {
    if (pointer.empty()) return &root_;
    const Json* value = absl::ConsumePrefix(&pointer, "/") ? &root_ : nullptr;
    for (const absl::string_view step : absl::StrSplit(pointer, '/')) {
      value =
          ChildOf(value, absl::StrReplaceAll(step, {{"~0", "~"}, {"~1", "/"}}));
    }
    return value;
  }

  absl::Status AddPattern(const std::string& pattern, const std::string& place,
                          SchemaRule& rule) {
    if (++patterns_ > kMostPatterns) {
      return BadSchema("", "it has over 256 patterns");
    }
    RE2::Options options;
    options.set_log_errors(false);
    options.set_max_mem(1 << 20);
    const RE2& compiled = *rule.patterns.emplace_back(
        std::make_unique<RE2>(ForRe2(pattern), options));
    return compiled.ok()
               ? absl::OkStatus()
               : BadSchema(place, "RE2 cannot read it: " + compiled.error());
  }

  // Among parts that apply to one and the same value. Takes away those that
  // nothing leads to, for as long as there are any.
  bool HasCycle() const {
    std::map<const SchemaPart*, size_t> led_to;
    for (const SchemaPart& part : parts_) {
      for (const SchemaPart* next : ForSameValue(part)) ++led_to[next];
    }
    std::vector<const SchemaPart*> free;
    for (const SchemaPart& part : parts_) {
      if (led_to[&part] == 0) free.push_back(&part);
    }
    for (size_t i = 0; i < free.size(); ++i) {
      for (const SchemaPart* next : ForSameValue(*free[i])) {
        if (--led_to[next] == 0) free.push_back(next);
      }
    }
    return free.size() < parts_.size();
  }

  static std::vector<const SchemaPart*> ForSameValue(const SchemaPart& part) {
    std::vector<const SchemaPart*> parts;
    for (const SchemaRule& rule : part.rules) {
      if (rule.keyword.applies_to && rule.keyword.name != "dependencies")
        continue;
      parts.insert(parts.end(), rule.parts.begin(), rule.parts.end());
    }
    std::erase(parts, nullptr);
    return parts;
  }

  const Json& root_;
  std::deque<SchemaPart>& parts_;
  std::map<const Json*, const SchemaPart*> known_;
  size_t patterns_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Schema>> Schema::Compile(
    absl::string_view text) {
  if (text.size() > kLargestSchema) {
    return absl::InvalidArgumentError("it is over 1 MiB");
  }
  auto schema = std::make_unique<Schema>();
  if (const auto fault = ReadDocument(text, {}, schema->source_)) {
    return absl::InvalidArgumentError(fault->InWords());
  }
  RETURN_IF_ERROR(SchemaReader(schema->source_, schema->parts_).Run());
  return schema;
}

}  // namespace bailiff::contract
