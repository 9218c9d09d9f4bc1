#ifndef BAILIFF_SANDBOX_NET_OWNERS_SOCKET_HOLDERS_H_
#define BAILIFF_SANDBOX_NET_OWNERS_SOCKET_HOLDERS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace bailiff::net {

// With its id, this names a run's init for good. Empty if it has ended. On
// Windows a `win32::TreeId` takes init's place, here and as `ancestor` below.
std::optional<uint64_t> ProcessStartTime(int64_t pid);

// The base name of the file that a process runs, or "" if that is hidden.
std::string ProgramOfProcess(int64_t pid);

struct SocketHolders {
  // For each socket's inode, one process that has it open.
  std::map<uint64_t, int64_t> pid_by_inode;
  // False if some process would not show its descriptors.
  bool complete = true;
};

absl::StatusOr<SocketHolders> SocketsOfDescendants(int64_t ancestor);

// Quicker than that, where one does.
bool DescendantHolds(int64_t ancestor, uint64_t inode);

// Looks through every process that lets it.
std::optional<int64_t> FindSocketHolder(uint64_t inode);

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_OWNERS_SOCKET_HOLDERS_H_
