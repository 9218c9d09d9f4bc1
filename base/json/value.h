#ifndef BAILIFF_BASE_JSON_VALUE_H_
#define BAILIFF_BASE_JSON_VALUE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace bailiff::json {

inline constexpr size_t kMaxDepth = 64;
inline constexpr size_t kMaxValues = 250'000;

// A piece of a JSON document. Numbers keep their digits and objects keep their
// duplicate names, so that nothing is decided before the reader sees it.
struct Value {
  enum Type : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  // The first member with this name, or null.
  const Value* Find(absl::string_view member) const;
  // The same, but removes it.
  std::optional<Value> Take(absl::string_view member);
  // The name of one of `children`, or in an array its index.
  std::string KeyOf(const Value& child) const;

  bool is_container() const { return type == kArray || type == kObject; }

  Type type = kNull;
  // For a member, that of its name. From 1.
  uint32_t line = 0;
  // Of an object's member.
  std::string name;
  // A string's content, or how any other scalar is written.
  std::string text;
  // An array's elements or an object's members.
  std::vector<Value> children;
};

struct Limits {
  size_t depth = kMaxDepth;
  size_t values = kMaxValues;
};

// Why a text was not read to its end.
struct Failure {
  enum Kind : uint8_t { kSyntax, kNul, kTooDeep, kTooManyValues };

  Kind kind;
  // Of the byte at fault.
  size_t offset = 0;
  // For `kSyntax`. It quotes none of the text.
  std::string cause;
};

// After a failure, `document` holds what came before, and a member that got no
// value is null. A leading byte order mark is skipped.
std::optional<Failure> ReadTree(absl::string_view text, const Limits& limits,
                                Value& document);

// The same within the usual limits. Past those it is ResourceExhausted, and any
// other failure is InvalidArgument.
absl::Status Parse(absl::string_view text, Value& document);

}  // namespace bailiff::json

#endif  // BAILIFF_BASE_JSON_VALUE_H_
