#include "base/json/value.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

namespace bailiff::json {
namespace {

// Takes the events of nlohmann's parser, which fixes the methods' names.
class TreeBuilder {
 public:
  explicit TreeBuilder(Value& root) : root_(root) {}

  const absl::Status& status() const { return status_; }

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
  bool number_float(double, const std::string& digits) {
    return Add(Value::kNumber, digits);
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
    name_ = std::move(name);
    return true;
  }

  bool parse_error(size_t position, const std::string&,
                   const std::exception& error) {
    // The message starts with the library's own codes, and may end with all of
    // a very long token.
    constexpr size_t kLongestCause = 160;
    absl::string_view cause = error.what();
    if (const size_t dash = cause.find(" - "); dash != cause.npos) {
      cause.remove_prefix(dash + 3);
    }
    cause = cause.substr(0, std::min(cause.find("; last read"), kLongestCause));
    status_ = absl::InvalidArgumentError(
        absl::StrCat("not JSON at byte ", position, ": ", cause));
    return false;
  }

 private:
  bool Add(Value::Type type, std::string text) {
    if (++count_ > kMaxValues)
      return Refuse("has more than ", kMaxValues, " values");
    Value& value =
        open_.empty() ? root_ : open_.back()->children.emplace_back();
    value = {.type = type,
             .name = std::exchange(name_, {}),
             .text = std::move(text)};
    if (type != Value::kArray && type != Value::kObject) return true;
    open_.push_back(&value);
    return open_.size() <= kMaxDepth ||
           Refuse("nests more than ", kMaxDepth, " deep");
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  bool Refuse(absl::string_view what, size_t limit, absl::string_view unit) {
    status_ = absl::ResourceExhaustedError(
        absl::StrCat("the message ", what, limit, unit));
    return false;
  }

  Value& root_;
  // Only the last gains children, so the others stay where they are.
  std::vector<Value*> open_;
  std::string name_;
  size_t count_ = 0;
  absl::Status status_;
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

absl::Status Parse(absl::string_view text, Value& document) {
  if (absl::StartsWith(text, "\xff\xfe") ||
      absl::StartsWith(text, "\xfe\xff")) {
    return absl::InvalidArgumentError("the text is UTF-16, and must be UTF-8");
  }
  // The parser would take it for the end, and ignore the rest.
  if (const size_t nul = text.find('\0'); nul != text.npos) {
    return absl::InvalidArgumentError(
        absl::StrCat("not JSON at byte ", nul + 1, ": a NUL byte"));
  }
  TreeBuilder builder(document);
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &builder);
  return builder.status();
}

}  // namespace bailiff::json
