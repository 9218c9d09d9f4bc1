#include "base/json/value.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

namespace bailiff::json {
namespace {

// Counts the lines that the parser has read, which its events do not tell.
struct LineCounter {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  LineCounter& operator++() {
    if (*at++ == '\n') ++*line;
    return *this;
  }
  bool operator==(const LineCounter&) const = default;

  const char* at;
  uint32_t* line;
};

// Takes the events of nlohmann's parser, which fixes the methods' names.
class TreeBuilder {
 public:
  TreeBuilder(const Limits& limits, Value& root)
      : limits_(limits), root_(root) {}

  std::optional<Failure> Read(absl::string_view text) && {
    nlohmann::json::sax_parse(LineCounter{text.data(), &line_},
                              LineCounter{text.data() + text.size(), &line_},
                              this);
    return std::move(failure_);
  }

  bool null() { return Add(Value::kNull, "null"); }
  bool boolean(bool value) {
    return Add(Value::kBoolean, value ? "true" : "false");
  }
  bool number_integer(int64_t value) {
    return Add(Value::kNumber, absl::StrCat(value));
  }
  bool number_unsigned(uint64_t value) {
    return Add(Value::kNumber, absl::StrCat(value));
  }
  bool number_float(double, std::string digits) {
    // The parser has put in the decimal mark of the host's locale.
    std::ranges::replace(digits, ',', '.');
    return Add(Value::kNumber, std::move(digits));
  }
  bool string(std::string& text) {
    return Add(Value::kString, std::move(text));
  }
  bool binary(nlohmann::json::binary_t&) { return false; }
  bool start_array(size_t) { return Add(Value::kArray, ""); }
  bool start_object(size_t) { return Add(Value::kObject, ""); }
  bool end_array() { return Close(); }
  bool end_object() { return Close(); }

  bool key(std::string& name) {
    open_.back()->children.push_back({.line = line_, .name = std::move(name)});
    return true;
  }

  bool parse_error(size_t position, const std::string&,
                   const std::exception& error) {
    // The library's own codes come first, and a piece of the text may follow.
    absl::string_view cause = error.what();
    const size_t dash = cause.find(" - ");
    cause = dash == cause.npos ? "a number is out of range"
                               : cause.substr(dash + 3);
    failure_ = {Failure::kSyntax, std::max<size_t>(position, 1) - 1,
                open_.empty() && count_ > 0
                    ? "more follows the document"
                    : std::string(cause.substr(0, cause.find("; last read")))};
    return false;
  }

 private:
  bool Add(Value::Type type, std::string text) {
    if (++count_ > limits_.values) return Refuse(Failure::kTooManyValues);
    Value* value = &root_;
    if (open_.empty()) {
      root_ = {.line = line_};
    } else {
      std::vector<Value>& siblings = open_.back()->children;
      if (open_.back()->type == Value::kArray)
        siblings.push_back({.line = line_});
      value = &siblings.back();
    }
    value->type = type;
    value->text = std::move(text);
    if (!value->is_container()) return true;
    open_.push_back(value);
    return open_.size() <= limits_.depth || Refuse(Failure::kTooDeep);
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  bool Refuse(Failure::Kind kind) {
    failure_ = Failure{kind};
    return false;
  }

  const Limits limits_;
  Value& root_;
  // Only the last gains children, so the others stay where they are.
  std::vector<Value*> open_;
  uint32_t line_ = 1;
  size_t count_ = 0;
  std::optional<Failure> failure_;
};

}  // namespace

const Value* Value::Find(absl::string_view member) const {
  if (type != kObject) return nullptr;
  const auto found = std::ranges::find_if(
      children, [&](const Value& child) { return child.name == member; });
  return found == children.end() ? nullptr : &*found;
}

std::optional<Value> Value::Take(absl::string_view member) {
  const Value* found = Find(member);
  if (found == nullptr) return std::nullopt;
  const auto place = children.begin() + (found - children.data());
  Value taken = std::move(*place);
  children.erase(place);
  return taken;
}

std::string Value::KeyOf(const Value& child) const {
  return type == kArray ? absl::StrCat(&child - children.data()) : child.name;
}

std::optional<Failure> ReadTree(absl::string_view text, const Limits& limits,
                                Value& document) {
  // The parser would take it for the end, and ignore the rest.
  if (const size_t nul = text.find('\0'); nul != text.npos) {
    return Failure{Failure::kNul, nul};
  }
  return TreeBuilder(limits, document).Read(text);
}

absl::Status Parse(absl::string_view text, Value& document) {
  if (absl::StartsWith(text, "\xff\xfe") ||
      absl::StartsWith(text, "\xfe\xff")) {
    return absl::InvalidArgumentError("the text is UTF-16, and must be UTF-8");
  }
  const std::optional<Failure> failure = ReadTree(text, {}, document);
  if (!failure) return absl::OkStatus();
  if (failure->kind == Failure::kTooDeep) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the message nests more than ", kMaxDepth, " deep"));
  }
  if (failure->kind == Failure::kTooManyValues) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the message has more than ", kMaxValues, " values"));
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "not JSON at byte ", failure->offset + 1, ": ",
      failure->kind == Failure::kNul ? "a NUL byte" : failure->cause));
}

}  // namespace bailiff::json
