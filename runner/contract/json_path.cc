#include "runner/contract/json_path.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "re2/re2.h"

namespace bailiff::contract {
namespace {

constexpr size_t kMostPathSteps = 64;

}  // namespace

absl::StatusOr<JsonPath> JsonPath::Parse(absl::string_view text) {
  static const RE2& step = *new RE2(
      R"re((\.\*|\[\*\])|\.([^.\[\]*]+)|\[(\d+)\]|\['([^']*)'\]|\["([^"]*)"\])re");
  absl::string_view rooted = text;
  const bool bare =
      !absl::ConsumePrefix(&rooted, "$") && !absl::StartsWith(text, "[");
  const std::string steps = absl::StrCat(bare ? "." : "", rooted);
  re2::StringPiece rest(steps);
  JsonPath path;
  std::string wildcard;
  std::string names[4];
  while (path.steps_.size() < kMostPathSteps &&
         RE2::Consume(&rest, step, &wildcard, &names[0], &names[1], &names[2],
                      &names[3])) {
    path.steps_.emplace_back();
    if (!wildcard.empty()) continue;
    path.steps_.back() = absl::StrCat(names[0], names[1], names[2], names[3]);
  }
  if (rest.empty()) return path;
  return absl::InvalidArgumentError(absl::StrCat(
      "\"", EscapeForDisplay(text.substr(0, 200)),
      "\" is no path of up to 64 steps such as .name, ['name'], [0] and [*]"));
}

std::optional<Fault> JsonPath::VisitFrom(size_t step, const Json* value,
                                         Visitor visit) const {
  const auto descend = [&](const Json* child, absl::string_view name) {
    std::optional<Fault> fault = VisitFrom(step + 1, child, visit);
    if (fault) fault->place.insert(0, PointerTo("", name));
    return fault;
  };
  if (step < steps_.size() && steps_[step]) {
    return descend(ChildOf(value, *steps_[step]), *steps_[step]);
  }
  if (step < steps_.size() && value != nullptr && value->is_container()) {
    for (const Json& child : value->children) {
      if (auto fault = descend(&child, value->KeyOf(child))) return fault;
    }
    return std::nullopt;
  }
  const char* problem = visit(step == steps_.size() ? value : nullptr);
  if (problem == nullptr) return std::nullopt;
  return Fault{v1::OUTPUT_OFF_SCHEMA, "", problem};
}

}  // namespace bailiff::contract
