#include "runner/contract/schema_parts.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/utf8.h"

namespace bailiff::contract {
namespace {

constexpr size_t kMostParts = 4096;
constexpr size_t kMostPatterns = 256;
constexpr int kDeepestPart = 128;

enum class Keyword : uint8_t {
  kAsItIs,
  // One subschema, a list of them, or some by name.
  kForSameValue,
  kForChildren,
  kByNameForSameValue,
  kByNameForChildren,
  kTakenOut,
  // Of a later draft. Ignoring it would let through what it refuses.
  kUnsupported,
};

// Any other is an annotation, as "format" and "description" are.
constexpr std::pair<absl::string_view, Keyword> kKeywords[] = {
    {"type", Keyword::kAsItIs},
    {"enum", Keyword::kAsItIs},
    {"const", Keyword::kAsItIs},
    {"required", Keyword::kAsItIs},
    {"minimum", Keyword::kAsItIs},
    {"maximum", Keyword::kAsItIs},
    {"exclusiveMinimum", Keyword::kAsItIs},
    {"exclusiveMaximum", Keyword::kAsItIs},
    {"minItems", Keyword::kAsItIs},
    {"maxItems", Keyword::kAsItIs},
    {"minProperties", Keyword::kAsItIs},
    {"maxProperties", Keyword::kAsItIs},
    {"allOf", Keyword::kForSameValue},
    {"anyOf", Keyword::kForSameValue},
    {"oneOf", Keyword::kForSameValue},
    {"not", Keyword::kForSameValue},
    {"if", Keyword::kForSameValue},
    {"then", Keyword::kForSameValue},
    {"else", Keyword::kForSameValue},
    {"items", Keyword::kForChildren},
    {"additionalItems", Keyword::kForChildren},
    {"contains", Keyword::kForChildren},
    {"propertyNames", Keyword::kForChildren},
    {"dependencies", Keyword::kByNameForSameValue},
    {"properties", Keyword::kByNameForChildren},
    {"$ref", Keyword::kTakenOut},
    {"pattern", Keyword::kTakenOut},
    {"minLength", Keyword::kTakenOut},
    {"maxLength", Keyword::kTakenOut},
    {"multipleOf", Keyword::kTakenOut},
    {"uniqueItems", Keyword::kTakenOut},
    {"patternProperties", Keyword::kTakenOut},
    {"additionalProperties", Keyword::kTakenOut},
    {"prefixItems", Keyword::kUnsupported},
    {"unevaluatedItems", Keyword::kUnsupported},
    {"unevaluatedProperties", Keyword::kUnsupported},
    {"dependentRequired", Keyword::kUnsupported},
    {"dependentSchemas", Keyword::kUnsupported},
    {"minContains", Keyword::kUnsupported},
    {"maxContains", Keyword::kUnsupported},
    {"$dynamicRef", Keyword::kUnsupported},
    {"$recursiveRef", Keyword::kUnsupported},
};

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

class Cutter {
 public:
  explicit Cutter(const Json& root) : root_(root) {}

  absl::StatusOr<std::deque<SchemaPart>> Run() && {
    RETURN_IF_ERROR(PartFor(root_, "", 0).status());
    if (HasCycle()) {
      return BadSchema("", "its references lead round in a circle");
    }
    return std::move(parts_);
  }

 private:
  // The keyword that is being read.
  struct At {
    SchemaPart& part;
    const Json& schema;
    const std::string& name;
    std::string place;
    int depth;
  };

  absl::StatusOr<size_t> PartFor(const Json& schema, const std::string& place,
                                 int depth) {
    const auto [known, fresh] = numbers_.emplace(&schema, parts_.size());
    if (!fresh) return known->second;
    if (parts_.size() == kMostParts || depth > kDeepestPart) {
      return BadSchema("", "it has over 4096 subschemas, or nests too deep");
    }
    SchemaPart& part = parts_.emplace_back();
    if (schema.is_boolean()) {
      part.refuses_all = schema == false;
      return known->second;
    }
    if (!schema.is_object()) {
      return BadSchema(place, "a schema is an object, true or false");
    }
    for (auto item = schema.begin(); item != schema.end(); ++item) {
      const auto* keyword = std::ranges::find_if(
          kKeywords, [&](const auto& one) { return one.first == item.key(); });
      if (keyword == std::end(kKeywords)) continue;
      part.cost += item->size();
      RETURN_IF_ERROR(Read(
          {part, schema, item.key(), PointerTo(place, item.key()), depth + 1},
          keyword->second, *item));
    }
    return known->second;
  }

  absl::Status Read(const At& at, Keyword keyword, const Json& value) {
    if (keyword == Keyword::kTakenOut) return TakeOut(at, value);
    if (keyword == Keyword::kUnsupported) {
      return BadSchema(at.place, "only the keywords of draft 7 are supported");
    }
    const bool same_value = keyword == Keyword::kForSameValue ||
                            keyword == Keyword::kByNameForSameValue;
    const bool by_name = keyword == Keyword::kByNameForSameValue ||
                         keyword == Keyword::kByNameForChildren;
    const auto replace = [&](const Json& schema, const std::string& place,
                             Json& by) -> absl::Status {
      ASSIGN_OR_RETURN(const size_t part, PartFor(schema, place, at.depth));
      if (same_value) at.part.in_place.push_back(part);
      by = ReferenceToPart(part);
      return absl::OkStatus();
    };
    Json copy = value;
    if (by_name && !value.is_object()) {
      return BadSchema(at.place, "it must be an object");
    }
    if (keyword == Keyword::kAsItIs) {
      // Nothing in it is a schema.
    } else if (!by_name && !value.is_array()) {
      RETURN_IF_ERROR(replace(value, at.place, copy));
    } else {
      auto original = value.begin();
      for (const auto& item : copy.items()) {
        const Json& schema = *original++;
        if (by_name && same_value && schema.is_array()) continue;
        RETURN_IF_ERROR(
            replace(schema, PointerTo(at.place, item.key()), item.value()));
      }
    }
    at.part.keywords[at.name] = std::move(copy);
    return absl::OkStatus();
  }

  absl::Status TakeOut(const At& at, const Json& value) {
    SchemaPart& part = at.part;
    const bool count = value.is_number_integer() && value >= 0;
    if (at.name == "$ref" && value.is_string()) {
      return Follow(at, value.get<std::string>());
    }
    if (at.name == "pattern" && value.is_string()) {
      ASSIGN_OR_RETURN(part.pattern, Compile(value.get<std::string>(), at));
    } else if (at.name == "minLength" && count) {
      part.min_length = value.get<uint64_t>();
    } else if (at.name == "maxLength" && count) {
      part.max_length = value.get<uint64_t>();
    } else if (at.name == "multipleOf" && value.is_number() && value > 0) {
      part.multiple_of = value.get<double>();
    } else if (at.name == "uniqueItems" && value.is_boolean()) {
      part.unique_items = value.get<bool>();
    } else if (at.name == "patternProperties" && value.is_object()) {
      for (auto item = value.begin(); item != value.end(); ++item) {
        auto& [pattern, number] = part.pattern_properties.emplace_back();
        ASSIGN_OR_RETURN(pattern, Compile(item.key(), at));
        ASSIGN_OR_RETURN(
            number, PartFor(*item, PointerTo(at.place, item.key()), at.depth));
      }
    } else if (at.name != "additionalProperties") {
      return BadSchema(at.place, "the keyword cannot have this value");
    } else if (at.schema.contains("patternProperties")) {
      ASSIGN_OR_RETURN(part.additional_properties,
                       PartFor(value, at.place, at.depth));
    } else {
      return Read(at, Keyword::kForChildren, value);
    }
    return absl::OkStatus();
  }

  // Nothing is ever fetched.
  absl::Status Follow(const At& at, absl::string_view reference) {
    const auto id = root_.find("$id");
    if (id != root_.end() && id->is_string()) {
      absl::ConsumePrefix(
          &reference,
          absl::StripSuffix(id->get_ref<const std::string&>(), "#"));
    }
    if (!absl::ConsumePrefix(&reference, "#")) {
      return BadSchema(at.place,
                       "a reference must start with \"#\": other documents "
                       "are never fetched");
    }
    const std::string pointer = DecodeFragment(reference);
    const Json* target = nullptr;
    try {
      target = &root_.at(Json::json_pointer(pointer));
    } catch (const Json::exception&) {
      return BadSchema(at.place, "the reference leads nowhere");
    }
    ASSIGN_OR_RETURN(at.part.reference, PartFor(*target, pointer, at.depth));
    at.part.in_place.push_back(*at.part.reference);
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<RE2>> Compile(const std::string& pattern,
                                               const At& at) {
    if (++patterns_ > kMostPatterns) {
      return BadSchema("", "it has over 256 patterns");
    }
    RE2::Options options;
    options.set_log_errors(false);
    options.set_max_mem(1 << 20);
    auto compiled = std::make_unique<RE2>(ForRe2(pattern), options);
    if (compiled->ok()) return compiled;
    return BadSchema(at.place, "RE2 cannot read it: " + compiled->error());
  }

  // Takes away the parts that nothing leads to, for as long as there are any.
  bool HasCycle() const {
    std::vector<size_t> led_to(parts_.size());
    for (const SchemaPart& part : parts_) {
      for (const size_t next : part.in_place) ++led_to[next];
    }
    std::vector<size_t> free;
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (led_to[i] == 0) free.push_back(i);
    }
    for (size_t i = 0; i < free.size(); ++i) {
      for (const size_t next : parts_[free[i]].in_place) {
        if (--led_to[next] == 0) free.push_back(next);
      }
    }
    return free.size() < parts_.size();
  }

  const Json& root_;
  std::deque<SchemaPart> parts_;
  std::map<const Json*, size_t> numbers_;
  size_t patterns_ = 0;
};

}  // namespace

absl::StatusOr<std::deque<SchemaPart>> CutIntoParts(const Json& schema) {
  return Cutter(schema).Run();
}

Json ReferenceToPart(size_t part) {
  return {{"$ref", absl::StrCat("#/definitions/", part)}};
}

}  // namespace bailiff::contract
