#include "runner/contract/keywords.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <functional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/substitute.h"
#include "base/utf8.h"

namespace bailiff::contract {
namespace {

constexpr size_t kMostWork = 20'000'000;
constexpr size_t kBytesPerWork = 128;
// Of subschemas that are being applied, each of which takes some stack.
constexpr int kMostNestedParts = 1024;
constexpr size_t kLongestQuotation = 200;

// In the order of `Json::Type`.
constexpr absl::string_view kTypeNames[] = {"null",   "boolean", "number",
                                            "string", "array",   "object"};

// What a bound is compared with.
double SizeOf(const Json& value) {
  if (value.type == Json::kNumber) return NumberOf(value);
  if (value.is_container()) return static_cast<double>(value.children.size());
  return static_cast<double>(std::ranges::count_if(
      value.text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

// One check of one document. Each keyword's method says whether the value meets
// the rule. One that does not blames a subschema's fault, or else gets the
// keyword's own words.
class Checker {
 public:
  std::optional<Fault> Run(const SchemaPart& schema, const Json& document) {
    const bool met = Meets(schema, document);
    // Whatever the answer, since "not" turns giving up into a success.
    if (work_ > kMostWork) {
      return Fault{v1::OUTPUT_OFF_SCHEMA, "",
                   "checking it takes too much work"};
    }
    if (met) return std::nullopt;
    std::string place;
    for (const auto& [parent, child] : blame_.way_up) {
      place.insert(0, PointerTo("", parent->KeyOf(*child)));
    }
    return Fault{
        v1::OUTPUT_OFF_SCHEMA, place,
        EscapeForDisplay(absl::Substitute(
            blame_.problem, blame_.quoted.substr(0, kLongestQuotation)))};
  }

  bool Type(const SchemaRule& rule, const Json& value) {
    const auto fits = [&](const Json& type) {
      return type.text == kTypeNames[value.type] ||
             (type.text == "integer" && IsInteger(value));
    };
    return fits(rule.argument) ||
           (Spend(rule.argument.children.size()) &&
            std::ranges::any_of(rule.argument.children, fits)) ||
           Blame(rule.keyword.problem, kTypeNames[value.type]);
  }

  bool Const(const SchemaRule& rule, const Json& value) {
    return std::is_eq(Compare(rule.argument, value));
  }

  bool Enum(const SchemaRule& rule, const Json& value) {
    return std::ranges::any_of(rule.argument.children, [&](const Json& one) {
      return std::is_eq(Compare(one, value));
    });
  }

  template <typename Relation>
  bool Bound(const SchemaRule& rule, const Json& value) {
    return SpendOn(value.text) &&
           Relation()(SizeOf(value), NumberOf(rule.argument));
  }

  bool MultipleOf(const SchemaRule& rule, const Json& value) {
    const double times = NumberOf(value) / NumberOf(rule.argument);
    return Spend(1) &&
           std::abs(times - std::round(times)) <= std::abs(times) * 1e-15;
  }

  bool Pattern(const SchemaRule& rule, const Json& value) {
    return Matches(value.text, *rule.patterns[0]);
  }

  bool AllOf(const SchemaRule& rule, const Json& value) {
    return std::ranges::all_of(rule.parts, [&](const SchemaPart* part) {
      return Meets(*part, value);
    });
  }

  bool AnyOf(const SchemaRule& rule, const Json& value) {
    return CountChoices(rule, value, 1) == 1;
  }

  bool OneOf(const SchemaRule& rule, const Json& value) {
    return CountChoices(rule, value, 2) == 1;
  }

  bool Not(const SchemaRule& rule, const Json& value) {
    return !Passes(*rule.parts[0], value);
  }

  bool If(const SchemaRule& rule, const Json& value) {
    const SchemaRule* branch =
        rule.owner.Find(Passes(*rule.parts[0], value) ? "then" : "else");
    return branch == nullptr || AllOf(*branch, value);
  }

  bool Items(const SchemaRule& rule, const Json& array) {
    const bool by_position = rule.argument.type == Json::kArray;
    const SchemaRule* rest =
        by_position ? rule.owner.Find("additionalItems") : &rule;
    for (size_t i = 0; i < array.children.size(); ++i) {
      const bool listed = by_position && i < rule.parts.size();
      if (!listed && rest == nullptr) break;
      const SchemaPart& part = listed ? *rule.parts[i] : *rest->parts[0];
      if (!ChildMeets(part, array, array.children[i])) return false;
    }
    return true;
  }

  bool Contains(const SchemaRule& rule, const Json& array) {
    return std::ranges::any_of(array.children, [&](const Json& item) {
      return Passes(*rule.parts[0], item);
    });
  }

  bool UniqueItems(const SchemaRule& rule, const Json& array) {
    if (rule.argument.text == "false") return true;
    const auto before = [this](const Json* a, const Json* b) {
      return std::is_lt(Compare(*a, *b));
    };
    std::set<const Json*, decltype(before)> seen(before);
    return std::ranges::all_of(array.children, [&](const Json& item) {
      return Spend(1) && seen.insert(&item).second;
    });
  }

  bool Required(const SchemaRule& rule, const Json& object) {
    return HasAll(object, rule.argument);
  }

  bool Properties(const SchemaRule& rule, const Json& object) {
    for (size_t i = 0; i < rule.parts.size(); ++i) {
      const Json* member = Member(object, rule.argument.children[i].name);
      if (member && !ChildMeets(*rule.parts[i], object, *member)) return false;
    }
    return true;
  }

  bool PatternProperties(const SchemaRule& rule, const Json& object) {
    for (size_t i = 0; i < rule.parts.size() && Spend(1); ++i) {
      for (const Json& member : object.children) {
        if (Matches(member.name, *rule.patterns[i]) &&
            !ChildMeets(*rule.parts[i], object, member)) {
          return false;
        }
      }
    }
    return true;
  }

  bool AdditionalProperties(const SchemaRule& rule, const Json& object) {
    const SchemaRule* named = rule.owner.Find("properties");
    const SchemaRule* matched = rule.owner.Find("patternProperties");
    return std::ranges::all_of(object.children, [&](const Json& member) {
      const auto matches = [&](const std::unique_ptr<RE2>& pattern) {
        return Matches(member.name, *pattern);
      };
      return (named && Member(named->argument, member.name)) ||
             (matched && std::ranges::any_of(matched->patterns, matches)) ||
             ChildMeets(*rule.parts[0], object, member);
    });
  }

  bool PropertyNames(const SchemaRule& rule, const Json& object) {
    return std::ranges::all_of(object.children, [&](const Json& member) {
      return (SpendOn(member.name) &&
              Passes(*rule.parts[0],
                     {.type = Json::kString, .text = member.name})) ||
             Blame(rule.keyword.problem, member.name);
    });
  }

  bool Dependencies(const SchemaRule& rule, const Json& object) {
    for (size_t i = 0; i < rule.parts.size(); ++i) {
      const Json& needs = rule.argument.children[i];
      if (Member(object, needs.name) == nullptr) continue;
      if (rule.parts[i] ? !Meets(*rule.parts[i], object)
                        : !HasAll(object, needs)) {
        return false;
      }
    }
    return true;
  }

 private:
  // Put into words only at the end, since most faults are in choices.
  struct Blamed {
    // Empty while there is no fault.
    absl::string_view problem;
    absl::string_view quoted;
    // Each parent and child, from the fault to the value in hand.
    std::vector<std::pair<const Json*, const Json*>> way_up;
  };

  bool Spend(size_t work) { return (work_ += work) <= kMostWork; }
  bool SpendOn(absl::string_view text) {
    return Spend(1 + text.size() / kBytesPerWork);
  }

  bool Blame(absl::string_view problem, absl::string_view quoted = "") {
    if (blame_.problem.empty()) blame_ = {problem, quoted};
    return false;
  }

  bool Meets(const SchemaPart& part, const Json& value) {
    if (!Spend(depth_ < kMostNestedParts ? 1 + part.rules.size() : kMostWork)) {
      return false;
    }
    if (part.refuses_all) return Blame("the schema allows nothing here");
    ++depth_;
    bool met = true;
    for (auto rule = part.rules.begin(); met && rule != part.rules.end();
         ++rule) {
      const Keyword& keyword = rule->keyword;
      met = keyword.check == nullptr ||
            keyword.applies_to.value_or(value.type) != value.type ||
            (this->*keyword.check)(*rule, value) ||
            Blame(keyword.problem, rule->argument.text);
    }
    --depth_;
    return met;
  }

  // For a subschema whose fault is not the value's.
  bool Passes(const SchemaPart& part, const Json& value) {
    const bool met = Meets(part, value);
    blame_ = {};
    return met;
  }

  bool ChildMeets(const SchemaPart& part, const Json& parent,
                  const Json& child) {
    if (Meets(part, child)) return true;
    blame_.way_up.emplace_back(&parent, &child);
    return false;
  }

  // If the value meets none, the fault is that of the first.
  int CountChoices(const SchemaRule& rule, const Json& value, int enough) {
    Blamed first;
    int met = 0;
    for (const SchemaPart* part : rule.parts) {
      if (Meets(*part, value) && ++met == enough) break;
      if (first.problem.empty()) first = std::move(blame_);
      blame_ = {};
    }
    if (met == 0) blame_ = std::move(first);
    return met;
  }

  bool Matches(const std::string& text, const RE2& pattern) {
    return SpendOn(text) && RE2::PartialMatch(text, pattern);
  }

  const Json* Member(const Json& object, const std::string& name) {
    return SpendOn(name) ? ChildOf(&object, name) : nullptr;
  }

  bool HasAll(const Json& object, const Json& names) {
    return std::ranges::all_of(names.children, [&](const Json& name) {
      return Member(object, name.text) ||
             Blame("it lacks the property '$0'", name.text);
    });
  }

  // Any order in which only equal values tie. Their own names do not count.
  std::strong_ordering Compare(const Json& a, const Json& b) {
    const auto shape = [](const Json& value) {
      return std::tuple(value.type, value.text.size(), value.children.size());
    };
    Spend(1);
    std::strong_ordering order = shape(a) <=> shape(b);
    if (std::is_neq(order) || !Spend(a.text.size() / kBytesPerWork))
      return order;
    order = a.text <=> b.text;
    for (size_t i = 0; std::is_eq(order) && i < a.children.size(); ++i) {
      Spend(a.children[i].name.size() / kBytesPerWork);
      order = a.children[i].name <=> b.children[i].name;
      if (std::is_eq(order)) order = Compare(a.children[i], b.children[i]);
    }
    return order;
  }

  size_t work_ = 0;
  int depth_ = 0;
  Blamed blame_;
};

const Keyword* FindKeyword(absl::string_view name) {
  using enum Argument;
  using C = Checker;
  constexpr auto kAtLeast = &C::Bound<std::greater_equal<>>;
  constexpr auto kAtMost = &C::Bound<std::less_equal<>>;
  constexpr auto kAny = std::nullopt;
  // clang-format off
  static constexpr Keyword kKeywords[] = {
    {"$ref", kReference, kAny, &C::AllOf},
    {"type", kTypes, kAny, &C::Type, "the schema does not allow its type, $0"},
    {"const", kAnything, kAny, &C::Const, "it is not the schema's constant"},
    {"enum", kList, kAny, &C::Enum, "it is none of the schema's values"},
    {"allOf", kSchemas, kAny, &C::AllOf},
    {"anyOf", kSchemas, kAny, &C::AnyOf, "it meets no choice of anyOf"},
    {"oneOf", kSchemas, kAny, &C::OneOf, "it must meet exactly one of oneOf"},
    {"not", kSchema, kAny, &C::Not, "it meets a schema that it must not"},
    {"if", kSchema, kAny, &C::If},
    {"then", kSchema},
    {"else", kSchema},

    {"minimum", kNumber, Json::kNumber, kAtLeast, "it is under $0"},
    {"maximum", kNumber, Json::kNumber, kAtMost, "it is over $0"},
    {"exclusiveMinimum", kNumber, Json::kNumber, &C::Bound<std::greater<>>,
     "it is not over $0"},
    {"exclusiveMaximum", kNumber, Json::kNumber, &C::Bound<std::less<>>,
     "it is not under $0"},
    {"multipleOf", kPositiveNumber, Json::kNumber, &C::MultipleOf,
     "it is no multiple of $0"},

    {"minLength", kCount, Json::kString, kAtLeast, "it has under $0 characters"},
    {"maxLength", kCount, Json::kString, kAtMost, "it has over $0 characters"},
    {"pattern", kPattern, Json::kString, &C::Pattern, "it does not match $0"},

    {"minItems", kCount, Json::kArray, kAtLeast, "it has under $0 items"},
    {"maxItems", kCount, Json::kArray, kAtMost, "it has over $0 items"},
    {"items", kSchemaOrSchemas, Json::kArray, &C::Items},
    {"additionalItems", kSchema, Json::kArray},
    {"contains", kSchema, Json::kArray, &C::Contains,
     "it lacks an item that it must contain"},
    {"uniqueItems", kBoolean, Json::kArray, &C::UniqueItems,
     "an item is a repeat"},

    {"minProperties", kCount, Json::kObject, kAtLeast, "it has under $0 members"},
    {"maxProperties", kCount, Json::kObject, kAtMost, "it has over $0 members"},
    {"required", kNames, Json::kObject, &C::Required},
    {"properties", kSchemasByName, Json::kObject, &C::Properties},
    {"patternProperties", kSchemasByPattern, Json::kObject, &C::PatternProperties},
    {"additionalProperties", kSchema, Json::kObject, &C::AdditionalProperties},
    {"propertyNames", kSchema, Json::kObject, &C::PropertyNames,
     "the schema does not allow the name '$0'"},
    {"dependencies", kSchemasOrNamesByName, Json::kObject, &C::Dependencies},

    {"prefixItems", kUnsupported},
    {"unevaluatedItems", kUnsupported},
    {"unevaluatedProperties", kUnsupported},
    {"dependentRequired", kUnsupported},
    {"dependentSchemas", kUnsupported},
    {"minContains", kUnsupported},
    {"maxContains", kUnsupported},
    {"$dynamicRef", kUnsupported},
    {"$recursiveRef", kUnsupported},
  };
  // clang-format on
  const Keyword* found = std::ranges::find(kKeywords, name, &Keyword::name);
  return found == std::end(kKeywords) ? nullptr : found;
}

bool IsTypeName(absl::string_view name) {
  return name == "integer" || std::ranges::count(kTypeNames, name) != 0;
}

const SchemaRule* SchemaPart::Find(absl::string_view keyword) const {
  const auto found = std::ranges::find_if(rules, [&](const SchemaRule& rule) {
    return rule.keyword.name == keyword;
  });
  return found == rules.end() ? nullptr : &*found;
}

std::optional<Fault> FirstFault(const SchemaPart& schema,
                                const Json& document) {
  return Checker().Run(schema, document);
}

}  // namespace bailiff::contract
