#include "policy/rules/bounds.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "policy/rules/explain.h"

namespace bailiff::matching {
namespace {

Ruling OutOfBounds(const Invocation& invocation, absl::string_view why,
                   absl::string_view setting) {
  return {
      .reason = v1::ARGUMENT_NOT_ALLOWED,
      .message = absl::StrCat(Shown(invocation.name), " is not allowed: ", why),
      .suggestion =
          setting.empty() ? "" : absl::StrCat("arguments { ", setting, " }")};
}

std::optional<Ruling> CheckWord(const v1::ArgumentPolicy& bounds,
                                const Invocation& invocation,
                                absl::string_view word) {
  if (bounds.has_max_bytes() && word.size() > bounds.max_bytes()) {
    size_t longest = 0;
    for (const Argument& other : invocation.arguments) {
      if (!other.dynamic) longest = std::max(longest, other.text.size());
    }
    return OutOfBounds(
        invocation,
        absl::StrCat("an argument has ", word.size(),
                     " bytes, and the limit is ", bounds.max_bytes()),
        absl::StrCat("max_bytes: ", longest));
  }
  if (bounds.forbid_options() && absl::StartsWith(word, "-")) {
    return OutOfBounds(
        invocation,
        absl::StrCat("the argument ", Shown(word), " looks like an option"),
        "forbid_options: false");
  }
  if (bounds.forbid_newlines() &&
      word.find_first_of("\n\r") != absl::string_view::npos) {
    return OutOfBounds(
        invocation,
        absl::StrCat("the argument ", Shown(word), " has a line break"),
        "forbid_newlines: false");
  }
  return std::nullopt;
}

}  // namespace

std::optional<Ruling> CheckBounds(const v1::ArgumentPolicy& bounds,
                                  const Invocation& invocation) {
  if (!bounds.has_max_count() && !bounds.has_max_bytes() &&
      !bounds.forbid_options() && !bounds.forbid_newlines()) {
    return std::nullopt;
  }
  size_t count = 0;
  for (const Argument& argument : invocation.arguments) {
    if (!argument.dynamic) {
      ++count;
      if (auto refusal = CheckWord(bounds, invocation, argument.text)) {
        return refusal;
      }
    } else if (!invocation.guarded) {
      return OutOfBounds(
          invocation,
          absl::StrCat("the policy bounds arguments, and ",
                       Shown(argument.text), " is known only at run time"),
          "");
    }
  }
  if (bounds.has_max_count() && count > bounds.max_count()) {
    return OutOfBounds(
        invocation,
        absl::StrCat("it has ", count, " arguments, and the limit is ",
                     bounds.max_count()),
        absl::StrCat("max_count: ", count));
  }
  return std::nullopt;
}

}  // namespace bailiff::matching
