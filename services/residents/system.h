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

// In memory, and without a name.
absl::StatusOr<Handle> MakeScratchFile();
// Its first `limit` bytes, wherever its offset is.
std::string ReadScratchFile(const Handle& file, size_t limit);

// Whether it is a terminal that this process is in the background of.
bool IsAnothersTerminal(Handle::Native input);

// Waits for the folder's lock, which lasts as long as the handle.
absl::StatusOr<Handle> LockFolder(const std::string& folder);

int64_t OwnProcessId();

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_SYSTEM_H_
