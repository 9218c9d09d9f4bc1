#ifndef BAILIFF_RUNNER_REDACT_COLOURS_H_
#define BAILIFF_RUNNER_REDACT_COLOURS_H_

// Grep colours a part of a secret, and plain text joins the parts again.

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

// A colour's sequence is "\x1b[", any of the first, and one of the second.
inline constexpr absl::string_view kColourCodes = "0123456789;:";
inline constexpr absl::string_view kColourEnds = "mK";

// Of the sequences that start the text, even if the last is unfinished.
size_t ColoursLength(absl::string_view text);

std::string WithoutColours(absl::string_view text);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_REDACT_COLOURS_H_
