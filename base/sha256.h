#ifndef BAILIFF_BASE_SHA256_H_
#define BAILIFF_BASE_SHA256_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"

namespace bailiff {

// Digests are 64 hexadecimal digits in lower case.
std::string Sha256(absl::string_view bytes);

// Reads from the handle's position to the end, in constant memory.
absl::StatusOr<std::string> Sha256OfFile(const Handle& file);

}  // namespace bailiff

#endif  // BAILIFF_BASE_SHA256_H_
