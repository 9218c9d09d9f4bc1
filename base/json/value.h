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

  Type type = kNull;
  // Of an object's member.
  std::string name;
  // A string's content, or how any other scalar is written.
  std::string text;
  // An array's elements or an object's members.
  std::vector<Value> children;
};

// Past `kMaxDepth` or `kMaxValues` it is ResourceExhausted, and otherwise a
// fault is InvalidArgument. After either, `document` holds what came before.
// A leading byte order mark is skipped.
absl::Status Parse(absl::string_view text, Value& document);

}  // namespace bailiff::json

#endif  // BAILIFF_BASE_JSON_VALUE_H_
