#ifndef BAILIFF_BASE_SHEBANG_H_
#define BAILIFF_BASE_SHEBANG_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

// How much of a file the kernel reads, and how many scripts it follows.
inline constexpr size_t kShebangBytes = 256;
inline constexpr int kMaxInterpreterDepth = 5;

struct Shebang {
  std::string interpreter;
  // The rest of the line, which the kernel passes as one argument.
  std::string argument;
};

// Reads a file's first bytes as the kernel does. Empty if it is no script.
std::optional<Shebang> ParseShebang(absl::string_view head);

}  // namespace bailiff

#endif  // BAILIFF_BASE_SHEBANG_H_
