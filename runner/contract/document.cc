#include "runner/contract/document.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"

namespace bailiff::contract {
namespace {

constexpr size_t kDeepestNesting = 64;
constexpr size_t kMostValues = 1'000'000;
constexpr size_t kLongestMemberName = 4096;

std::string LineAndColumn(absl::string_view text, size_t offset) {
  const absl::string_view before = text.substr(0, offset);
  return absl::StrCat("line ", std::ranges::count(before, '\n') + 1,
                      ", column ", before.size() - before.rfind('\n'));
}

// Takes the events of nlohmann's parser, which fixes the methods' names.
class DocumentBuilder {
 public:
  DocumentBuilder(absl::string_view text, const Redactor& secrets, Json& root)
      : text_(text), secrets_(secrets), root_(root) {}

  std::optional<Fault>& fault() { return fault_; }

  bool null() { return Add(nullptr); }
  bool boolean(bool value) { return Add(value); }
  bool number_integer(int64_t value) { return Add(value); }
  bool number_unsigned(uint64_t value) {
    return value > INT64_MAX ? Add(static_cast<double>(value))
                             : Add(static_cast<int64_t>(value));
  }
  bool number_float(double value, const std::string&) {
    const bool whole = std::trunc(value) == value && std::abs(value) < 0x1p63;
    return whole ? Add(static_cast<int64_t>(value)) : Add(value);
  }
  bool string(std::string& text) {
    if (!secrets_.FindsSecretIn(text)) return Add(std::move(text));
    return Fail(v1::OUTPUT_HOLDS_SECRET, open_.size(), "it holds a secret");
  }
  bool binary(Json::binary_t&) { return false; }
  bool start_array(size_t) { return Add(Json::array()); }
  bool start_object(size_t) { return Add(Json::object()); }
  bool end_array() { return Close(); }
  bool end_object() { return Close(); }

  bool key(std::string& name) {
    const size_t object = open_.size() - 1;
    if (secrets_.FindsSecretIn(name)) {
      return Fail(v1::OUTPUT_HOLDS_SECRET, object,
                  "a member's name holds a secret");
    }
    if (name.size() > kLongestMemberName) {
      return Fail(v1::OUTPUT_NOT_JSON, object, "a member's name is over 4 KiB");
    }
    open_.back().name = std::move(name);
    // Readers differ on which of the two counts.
    return !open_.back().value->contains(open_.back().name) ||
           Fail(v1::OUTPUT_NOT_JSON, open_.size(), "the member comes twice");
  }

  bool parse_error(size_t position, const std::string&,
                   const std::exception& error) {
    // The library's own codes come first, and a piece of the text may follow.
    absl::string_view cause = error.what();
    const size_t dash = cause.find(" - ");
    cause = dash == cause.npos ? "a number is out of range"
                               : cause.substr(dash + 3);
    cause = cause.substr(0, cause.find("; last read"));
    if (open_.empty() && values_ > 0) cause = "more follows the document";
    fault_ = Fault{v1::OUTPUT_NOT_JSON,
                   LineAndColumn(text_, std::max<size_t>(position, 1) - 1),
                   absl::StrCat("it is not one JSON document: ", cause)};
    return false;
  }

 private:
  struct Open {
    Json* value;
    // Of the member that is being read.
    std::string name;
  };

  bool Add(Json value) {
    if (++values_ > kMostValues) {
      return Fail(v1::OUTPUT_NOT_JSON, 0, "it has over a million values");
    }
    Json* place = &root_;
    if (!open_.empty()) {
      Json& parent = *open_.back().value;
      place = parent.is_array() ? &parent.emplace_back()
                                : &parent[open_.back().name];
    }
    *place = std::move(value);
    if (place->is_structured()) open_.push_back({place});
    return open_.size() <= kDeepestNesting ||
           Fail(v1::OUTPUT_NOT_JSON, 0, "it nests more than 64 deep");
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  // At the value that is being read within the first `depth` open ones.
  bool Fail(v1::Reason reason, size_t depth, const char* problem) {
    std::string place;
    for (size_t i = 0; i < depth; ++i) {
      const Json& value = *open_[i].value;
      const size_t index = value.size() - (i + 1 < open_.size() ? 1 : 0);
      place = PointerTo(place,
                        value.is_array() ? absl::StrCat(index) : open_[i].name);
    }
    fault_ = Fault{reason, place, problem};
    return false;
  }

  const absl::string_view text_;
  const Redactor& secrets_;
  Json& root_;
  // Only the last gains children, so the others stay where they are.
  std::vector<Open> open_;
  size_t values_ = 0;
  std::optional<Fault> fault_;
};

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
  if (!IsValidUtf8(text)) {
    const std::string mended = ToValidUtf8(text);
    const size_t same = std::ranges::mismatch(text, mended).in1 - text.begin();
    return Fault{v1::OUTPUT_NOT_UTF8, LineAndColumn(text, same),
                 "it is not UTF-8"};
  }
  if (TrimDocument(text).empty()) {
    return Fault{v1::OUTPUT_NOT_JSON, "", "it is empty"};
  }
  // The parser would take it for the end, and ignore the rest.
  if (const size_t nul = text.find('\0'); nul != text.npos) {
    return Fault{v1::OUTPUT_NOT_JSON, LineAndColumn(text, nul),
                 "it holds a NUL byte"};
  }
  DocumentBuilder builder(text, secrets, document);
  Json::sax_parse(text.data(), text.data() + text.size(), &builder);
  // A secret can also be a number, or JSON itself.
  if (!builder.fault() && secrets.FindsSecretIn(text)) {
    return Fault{v1::OUTPUT_HOLDS_SECRET, "", "it holds a secret"};
  }
  return std::move(builder.fault());
}

std::string PointerTo(absl::string_view pointer, absl::string_view name) {
  return absl::StrCat(pointer, "/",
                      absl::StrReplaceAll(name, {{"~", "~0"}, {"/", "~1"}}));
}

}  // namespace bailiff::contract
