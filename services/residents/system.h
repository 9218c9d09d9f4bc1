#ifndef BAILIFF_SERVICES_RESIDENTS_SYSTEM_H_
#define BAILIFF_SERVICES_RESIDENTS_SYSTEM_H_

// The system calls that residents need. Windows has no residents.

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "services/jobs/live/channel.h"

namespace bailiff::residents {

// Passes a descriptor, right after a message.
absl::Status SendHandle(const jobs::Channel& channel, Handle::Native handle);
absl::StatusOr<Handle> ReceiveHandle(const jobs::Channel& channel);

// An O_PATH descriptor of a new `kLentFile`.
absl::StatusOr<Handle> MakeScratchFile();
// Empty if it has more than `limit` bytes.
std::string ReadScratchFile(const Handle& file, size_t limit);

// What a resident may be given to read `input` by. It would go on reading a
// terminal after Ctrl-Z, so that comes through a pipe, which a thread fills
// while this process is in the foreground.
absl::StatusOr<Handle> ShareInput(Handle::Native input);

// Waits for the folder's lock, which lasts as long as the handle.
absl::StatusOr<Handle> LockFolder(const std::string& folder);

int64_t OwnProcessId();

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_SYSTEM_H_
