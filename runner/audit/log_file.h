#ifndef BAILIFF_RUNNER_AUDIT_LOG_FILE_H_
#define BAILIFF_RUNNER_AUDIT_LOG_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"

namespace bailiff::audit {

// Adds a whole line, whoever else is writing. The file is opened for each line,
// so it can be rotated by renaming.
absl::Status AppendLine(const std::string& path, absl::string_view line);

// The platform's part.

// Opens or makes the file, never through a symlink of that name, and keeps
// other writers out until it is closed. Unavailable while one has it.
absl::StatusOr<Handle> OpenLogAlone(const std::string& path);
// Of a file that is not empty.
absl::StatusOr<char> LastByte(const Handle& file);
// Lets other writers in, even if a child that the host is just starting has a
// copy of the descriptor.
void ReleaseLog(Handle file);

}  // namespace bailiff::audit

#endif  // BAILIFF_RUNNER_AUDIT_LOG_FILE_H_
