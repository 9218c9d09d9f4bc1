// The only file that uses valijson. Its exceptions, and those that stop it, end
// here.

#include "runner/contract/schema.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/contract/schema_parts.h"

// Without this it aborts the process.
#define VALIJSON_USE_EXCEPTIONS 1  // NOLINT(cppcoreguidelines-macro-usage)
#include "valijson/adapters/nlohmann_json_adapter.hpp"
#include "valijson/schema_parser.hpp"
#include "valijson/validation_visitor.hpp"

namespace bailiff::contract {
namespace {

using valijson::ValidationResults;
using valijson::adapters::Adapter;
using valijson::adapters::NlohmannJsonAdapter;
using Context = std::vector<std::string>;

constexpr size_t kLargestSchema = size_t{1} << 20;
constexpr size_t kMostWork = 20'000'000;
constexpr size_t kBytesPerWork = 32;
constexpr uintptr_t kMostStackBytes = uintptr_t{1} << 20;
constexpr size_t kMostErrorsInChoice = 256;
constexpr char kOwnKeyword[] = "part";

// Thrown through valijson, which would go on to list every fault.
struct Stop : std::exception {
  explicit Stop(Fault found) : fault(std::move(found)) {}
  Fault fault;
};

// A context is "<root>", and then each name in brackets.
Fault FaultAt(const Context& context, absl::string_view problem) {
  std::string place;
  for (size_t i = 1; i < context.size(); ++i) {
    place = PointerTo(place, context[i].substr(1, context[i].size() - 2));
  }
  return {v1::OUTPUT_OFF_SCHEMA, place, EscapeForDisplay(problem)};
}

Fault FirstFault(const ValidationResults& results) {
  if (results.numErrors() == 0) return FaultAt({}, "it breaks the schema");
  const ValidationResults::Error& first = *results.begin();
  // Only the library's summary is left where a keyword says nothing itself.
  const bool summary = absl::StrContains(first.description, "child schema #");
  return FaultAt(first.context,
                 summary ? "it breaks the schema" : first.description);
}

// The same for equal values, and only for those.
void AppendCanonical(const Adapter& value, std::string& text) {
  const auto append = [&](const std::string& name, const Adapter& child) {
    absl::StrAppend(&text, name.size(), ":", name);
    AppendCanonical(child, text);
    return true;
  };
  if (value.isObject()) {
    text += '{';
    value.applyToObject(append);
  } else if (value.isArray()) {
    text += '[';
    value.applyToArray([&](const Adapter& child) { return append("", child); });
  } else if (value.isDouble()) {
    text += Json(value.getDouble()).dump();
  } else if (value.isString()) {
    text += Json(value.getString()).dump();
  } else if (!value.isNull()) {
    text += value.asString();
  }
  text += ';';
}

class Validation final : public Schema {
 public:
  explicit Validation(std::deque<SchemaPart> parts)
      : parts_(std::move(parts)) {}

  // Each part becomes its own check followed by valijson's keywords. The top
  // lists them all, last first, which keeps the parser's recursion shallow.
  void Populate() {
    Json whole;
    for (size_t i = parts_.size(); i-- > 0;) {
      Json all = Json::array({{{kOwnKeyword, i}}, parts_[i].keywords});
      if (parts_[i].reference) {
        all.push_back(ReferenceToPart(*parts_[i].reference));
      }
      whole["definitions"][absl::StrCat(i)]["allOf"] = std::move(all);
      whole["allOf"].push_back(ReferenceToPart(i));
    }
    valijson::SchemaParser parser;
    parser.addConstraintBuilder(kOwnKeyword, new OwnCheck::Builder(*this));
    parser.populateSchema(NlohmannJsonAdapter(whole), schema_);
    valijson::Subschema::ApplyFunction collect = [this](const auto& listed) {
      dynamic_cast<const valijson::constraints::AllOfConstraint&>(listed)
          .applyToSubschemas([this](unsigned, const valijson::Subschema* one) {
            compiled_.push_front(one);
            return true;
          });
      return true;
    };
    schema_.apply(collect);
  }

  std::optional<Fault> Check(const Json& document) override {
    stack_top_ = StackPosition();
    const NlohmannJsonAdapter value(document);
    try {
      // Choices that fail are cheaper while nobody asks why.
      work_ = 0;
      if (Apply(0, value, {"<root>"}, nullptr)) return std::nullopt;
      work_ = 0;
      errors_ = {};
      Apply(0, value, {"<root>"}, &errors_);
      return FirstFault(errors_);
    } catch (const Stop& stop) {
      return stop.fault;
    } catch (const std::exception& error) {
      return FaultAt({}, error.what());
    }
  }

 private:
  class OwnCheck final : public valijson::constraints::PolyConstraint {
   public:
    struct Builder final : valijson::ConstraintBuilder {
      explicit Builder(Validation& of) : validation(of) {}
      Constraint* make(const Adapter& part) const override {
        return new OwnCheck(validation, part.getInteger());
      }
      Validation& validation;
    };

    OwnCheck(Validation& validation, size_t part)
        : validation_(validation), part_(part) {}

    bool validate(const Adapter& value, const Context& context,
                  ValidationResults* errors) const override {
      return validation_.ApplyOwn(validation_.parts_[part_], value, context,
                                  errors);
    }

   private:
    Constraint* cloneInto(void* memory) const override {
      return new (memory) OwnCheck(validation_, part_);
    }
    size_t sizeOf() const override { return sizeof(OwnCheck); }

    Validation& validation_;
    size_t part_;
  };

  static uintptr_t StackPosition() {
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  }

  bool Apply(size_t part, const NlohmannJsonAdapter& value,
             const Context& context, ValidationResults* errors) {
    return valijson::ValidationVisitor<NlohmannJsonAdapter>(
               value, context, true, errors, unused_patterns_)
        .validateSchema(*compiled_[part]);
  }

  void Charge(size_t work, const Context& context) {
    work_ += work;
    if (work_ > kMostWork || stack_top_ - StackPosition() > kMostStackBytes) {
      throw Stop(FaultAt(context, "checking it takes too much work"));
    }
  }

  bool ApplyOwn(const SchemaPart& part, const Adapter& value,
                const Context& context, ValidationResults* errors) {
    if (errors != nullptr &&
        errors->numErrors() > (errors == &errors_ ? 0 : kMostErrorsInChoice)) {
      throw Stop(FirstFault(*errors));
    }
    // Valijson copies the context for each child, and each member's name.
    size_t bytes = 0;
    for (const std::string& name : context)
      bytes += kBytesPerWork + name.size();
    const size_t members = value.isObject() ? value.getObjectSize() : 0;
    Charge(part.cost + members + bytes / kBytesPerWork, context);

    const std::string problem = ProblemWith(part, value, context);
    if (!problem.empty() && errors != nullptr) {
      errors->pushError(context, problem);
    }
    return problem.empty() &&
           (members == 0 || ApplyToMembers(part, value, context, errors));
  }

  std::string ProblemWith(const SchemaPart& part, const Adapter& value,
                          const Context& context) {
    if (part.refuses_all) return "the schema allows nothing here";
    if (value.isString()) {
      const std::string text = value.getString();
      Charge(part.cost * text.size() / kBytesPerWork / 8, context);
      const auto length = static_cast<uint64_t>(std::ranges::count_if(
          text, [](char byte) { return (byte & 0xC0) != 0x80; }));
      if (length < part.min_length) {
        return absl::StrCat("it has under ", part.min_length, " characters");
      }
      if (length > part.max_length) {
        return absl::StrCat("it has over ", part.max_length, " characters");
      }
      if (part.pattern && !RE2::PartialMatch(text, *part.pattern)) {
        return "it does not match " + part.pattern->pattern();
      }
    } else if (value.isNumber() && part.multiple_of) {
      const double times = value.getNumber() / *part.multiple_of;
      if (!(std::abs(times - std::round(times)) <= std::abs(times) * 1e-15)) {
        return absl::StrCat("it is no multiple of ", *part.multiple_of);
      }
    } else if (value.isArray() && part.unique_items) {
      std::set<std::string> seen;
      const bool unique = value.applyToArray([&](const Adapter& item) {
        std::string text;
        AppendCanonical(item, text);
        Charge(1 + text.size() / 8, context);
        return seen.insert(std::move(text)).second;
      });
      if (!unique) return absl::StrCat("item ", seen.size(), " is a repeat");
    }
    return "";
  }

  bool ApplyToMembers(const SchemaPart& part, const Adapter& object,
                      const Context& context, ValidationResults* errors) {
    if (part.pattern_properties.empty() && !part.additional_properties) {
      return true;
    }
    const auto named = part.keywords.find("properties");
    return object.applyToObject([&](const std::string& name,
                                    const Adapter& member) {
      Context inner = context;
      inner.push_back("[" + name + "]");
      const auto meets = [&](size_t other) {
        return Apply(other, dynamic_cast<const NlohmannJsonAdapter&>(member),
                     inner, errors);
      };
      bool matched = named != part.keywords.end() && named->contains(name);
      for (const auto& [pattern, other] : part.pattern_properties) {
        Charge(1 + name.size() / kBytesPerWork, context);
        if (!RE2::PartialMatch(name, *pattern)) continue;
        if (!meets(other)) return false;
        matched = true;
      }
      return matched || !part.additional_properties ||
             meets(*part.additional_properties);
    });
  }

  const std::deque<SchemaPart> parts_;
  valijson::Schema schema_;
  std::deque<const valijson::Subschema*> compiled_;
  std::unordered_map<std::string, std::regex> unused_patterns_;
  ValidationResults errors_;
  size_t work_ = 0;
  uintptr_t stack_top_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Schema>> Schema::Compile(
    absl::string_view text) {
  if (text.size() > kLargestSchema) {
    return absl::InvalidArgumentError("it is over 1 MiB");
  }
  Json document;
  if (const std::optional<Fault> fault = ReadDocument(text, {}, document)) {
    return absl::InvalidArgumentError(fault->InWords());
  }
  ASSIGN_OR_RETURN(std::deque<SchemaPart> parts, CutIntoParts(document));
  auto validation = std::make_unique<Validation>(std::move(parts));
  try {
    validation->Populate();
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(EscapeForDisplay(error.what()));
  }
  return validation;
}

}  // namespace bailiff::contract
