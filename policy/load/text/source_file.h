#ifndef BAILIFF_POLICY_LOAD_TEXT_SOURCE_FILE_H_
#define BAILIFF_POLICY_LOAD_TEXT_SOURCE_FILE_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"

namespace bailiff::loading {

// Reads a file that the user named, which may be a pipe or "/dev/stdin". More
// than `limit` bytes is ResourceExhausted.
absl::StatusOr<std::string> ReadFileOrPipe(const std::string& path,
                                           size_t limit);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_TEXT_SOURCE_FILE_H_
