#ifndef BAILIFF_SERVICES_FILES_NUMBERED_READ_H_
#define BAILIFF_SERVICES_FILES_NUMBERED_READ_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "bailiff/v1/files.pb.h"
#include "services/files/call.h"

namespace bailiff::file_ops {

// The answer's content, of up to `most` bytes, and where it lies. Nothing for a
// binary file.
absl::StatusOr<std::optional<v1::ReadFileResponse>> ReadNumbered(
    const Call& call, const fs::File& file, uint64_t size,
    const v1::ReadFileRequest& request, uint64_t most);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_NUMBERED_READ_H_
