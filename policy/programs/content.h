#ifndef BAILIFF_POLICY_PROGRAMS_CONTENT_H_
#define BAILIFF_POLICY_PROGRAMS_CONTENT_H_

// Reading an open file from its start, wherever its position is.

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff {

// Up to `size` bytes. Empty if the file cannot be read.
std::string ReadFileHead(const Handle& file, size_t size);

absl::StatusOr<std::string> Sha256OfWholeFile(const Handle& file);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_CONTENT_H_
