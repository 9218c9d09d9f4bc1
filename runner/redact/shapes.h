#ifndef BAILIFF_RUNNER_REDACT_SHAPES_H_
#define BAILIFF_RUNNER_REDACT_SHAPES_H_

// What well-known secrets look like. Each follows a public prefix, which stays
// in the text, so that nothing need be held back before a prefix is complete.

#include <cstddef>
#include <span>

#include "absl/strings/string_view.h"

namespace bailiff {

// No match looks further back than this.
inline constexpr size_t kShapeContextBytes = 64;

struct TokenShape {
  // `coloured`: a colour stood before the prefix, and separates it.
  bool Follows(absl::string_view before, bool coloured) const;

  absl::string_view prefix;
  // What the rest is made of, and how long it is at the least.
  bool (*allows)(char);
  size_t shortest;
  // Ordinary words end with the prefix, so it counts only after a separator.
  bool starts_word = false;
};

std::span<const TokenShape> TokenShapes();

// Whether the text ends with a line like "-----BEGIN EC PRIVATE KEY-----".
bool EndsWithKeyHeader(absl::string_view before);
// Whether a key can start with this, as opposed to a quote after its header.
bool CanStartKey(char first);

inline constexpr absl::string_view kKeyFooter = "-----END ";
// A key whose footer never comes is taken to end after this much.
inline constexpr size_t kLongestKeyBytes = size_t{32} << 10;

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_REDACT_SHAPES_H_
