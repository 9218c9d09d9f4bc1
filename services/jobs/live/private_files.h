#ifndef BAILIFF_SERVICES_JOBS_LIVE_PRIVATE_FILES_H_
#define BAILIFF_SERVICES_JOBS_LIVE_PRIVATE_FILES_H_

// Files in the state directory, which only their user can read.

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"

namespace bailiff::jobs {

// Makes the folder, or closes an existing one to others. One that belongs to
// another user is refused.
absl::Status EnsurePrivateFolder(const std::string& path);

// Makes an empty file unless there is one. It opens no descriptor, whose close
// would drop this process's locks on the file.
absl::Status EnsureFile(const std::string& path);

// For writing from the start, over whatever is there.
absl::StatusOr<Handle> OpenForWriting(const std::string& path);

// Waits until the disk has the file's content.
absl::Status Flush(const Handle& file);

// Writes `draft` over its old content, whose space on the disk it reuses, and
// then puts it in place of `path`. Readers see the old file or the new.
struct Replacement {
  // Waits until the new file would survive a loss of power.
  bool durable = false;
};
absl::Status ReplaceFile(const std::string& path, const std::string& draft,
                         absl::string_view content, Replacement how);

// Exactly `size` bytes, or an error.
absl::StatusOr<std::string> ReadRange(const std::string& path, uint64_t offset,
                                      size_t size);

// Succeeds if there is nothing to remove.
absl::Status RemoveFile(const std::string& path);

// The platform's part of the above.
absl::Status SeekTo(const Handle& file, uint64_t offset);

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_PRIVATE_FILES_H_
