#include "runner/contract/document.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"

namespace bailiff::contract {
namespace {

constexpr json::Limits kDocumentLimits = {.values = 1'000'000};
constexpr size_t kLongestMemberName = 4096;

std::string LineAndColumn(absl::string_view text, size_t offset) {
  const absl::string_view before = text.substr(0, offset);
  return absl::StrCat("line ", std::ranges::count(before, '\n') + 1,
                      ", column ", before.size() - before.rfind('\n'));
}

void Normalise(Json& number) {
  int64_t whole = 0;
  if (!absl::SimpleAtoi(number.text, &whole)) {
    const double real = NumberOf(number);
    if (std::trunc(real) != real || std::abs(real) >= 0x1p63) {
      char digits[32];
      const auto written = std::to_chars(digits, std::end(digits), real,
                                         std::chars_format::general);
      number.text.assign(digits, written.ptr);
      return;
    }
    whole = static_cast<int64_t>(real);
  }
  number.text = absl::StrCat(whole);
}

// Finds the first fault in the order of the text, and tidies what has none.
std::optional<Fault> Inspect(Json& value, const Redactor& secrets) {
  if (value.type == Json::kNumber) Normalise(value);
  if (value.type == Json::kString && secrets.FindsSecretIn(value.text)) {
    return Fault{v1::OUTPUT_HOLDS_SECRET, "", "it holds a secret"};
  }
  const bool object = value.type == Json::kObject;
  absl::flat_hash_set<absl::string_view> names;
  for (Json& child : value.children) {
    if (object && secrets.FindsSecretIn(child.name)) {
      return Fault{v1::OUTPUT_HOLDS_SECRET, "",
                   "a member's name holds a secret"};
    }
    if (child.name.size() > kLongestMemberName) {
      return Fault{v1::OUTPUT_NOT_JSON, "", "a member's name is over 4 KiB"};
    }
    // Readers differ on which of the two counts.
    std::optional<Fault> fault =
        object && !names.insert(child.name).second
            ? Fault{v1::OUTPUT_NOT_JSON, "", "the member comes twice"}
            : Inspect(child, secrets);
    if (!fault) continue;
    fault->place.insert(0, PointerTo("", value.KeyOf(child)));
    return fault;
  }
  if (object) std::ranges::sort(value.children, {}, &Json::name);
  return std::nullopt;
}

Fault FaultOf(const json::Failure& failure, absl::string_view text) {
  switch (failure.kind) {
    case json::Failure::kTooDeep:
      return {v1::OUTPUT_NOT_JSON, "", "it nests more than 64 deep"};
    case json::Failure::kTooManyValues:
      return {v1::OUTPUT_NOT_JSON, "", "it has over a million values"};
    default:
      return {v1::OUTPUT_NOT_JSON, LineAndColumn(text, failure.offset),
              failure.kind == json::Failure::kNul
                  ? "it holds a NUL byte"
                  : "it is not one JSON document: " + failure.cause};
  }
}

}  // namespace

std::string Fault::InWords() const {
  return place.empty()
             ? problem
             : absl::StrCat("at ", EscapeForDisplay(place), ": ", problem);
}

absl::string_view TrimDocument(absl::string_view text) {
  return absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xef\xbb\xbf"));
}

std::optional<Fault> ReadDocument(absl::string_view text,
                                  const Redactor& secrets, Json& document) {
  if (const size_t valid = ValidUtf8Prefix(text); valid < text.size()) {
    return Fault{v1::OUTPUT_NOT_UTF8, LineAndColumn(text, valid),
                 "it is not UTF-8"};
  }
  if (TrimDocument(text).empty()) {
    return Fault{v1::OUTPUT_NOT_JSON, "", "it is empty"};
  }
  const std::optional<json::Failure> failure =
      json::ReadTree(text, kDocumentLimits, document);
  // First, since a secret counts even in a text that breaks off.
  if (std::optional<Fault> fault = Inspect(document, secrets)) return fault;
  if (failure) return FaultOf(*failure, text);
  // A secret can also be a number, or JSON itself.
  if (!secrets.FindsSecretIn(text)) return std::nullopt;
  return Fault{v1::OUTPUT_HOLDS_SECRET, "", "it holds a secret"};
}

const Json* ChildOf(const Json* value, absl::string_view name_or_index) {
  if (value == nullptr) return nullptr;
  const std::vector<Json>& children = value->children;
  if (size_t index = 0; value->type == Json::kArray) {
    const bool there =
        absl::SimpleAtoi(name_or_index, &index) && index < children.size();
    return there ? &children[index] : nullptr;
  }
  const auto found = std::ranges::partition_point(
      children, [&](const Json& child) { return child.name < name_or_index; });
  return found != children.end() && found->name == name_or_index ? &*found
                                                                 : nullptr;
}

double NumberOf(const Json& number) {
  double real = 0;
  return absl::SimpleAtod(number.text, &real) ? real : NAN;
}

bool IsInteger(const Json& value) {
  return value.type == Json::kNumber &&
         value.text.find_first_of(".e") == std::string::npos;
}

std::string PointerTo(absl::string_view pointer, absl::string_view name) {
  return absl::StrCat(pointer, "/",
                      absl::StrReplaceAll(name, {{"~", "~0"}, {"/", "~1"}}));
}

}  // namespace bailiff::contract
