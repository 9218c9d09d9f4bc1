#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_NAMESPACES_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_NAMESPACES_H_

#include <sys/types.h>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/linux/wire/wire.pb.h"

namespace bailiff {

// The status of a call that makes namespaces. ENOSPC there is a setting, and
// not a shortage that will pass.
absl::Status CheckNamespaceCall(int result, absl::string_view what);

// In a new user namespace, gives this process the ids that it had before.
absl::Status KeepIdentity(const Handle& proc, uid_t user, gid_t group);

// Init's mount, IPC and host name namespaces.
absl::Status LeaveHostNamespaces(bool share_ipc);

// In the network that this process is in.
absl::StatusOr<Handle> MakeSocket(const wire::SocketRequest& request);

// Moves to a network with nothing but its own loopback, and returns that.
absl::StatusOr<Handle> LeaveHostNetwork(const Handle& proc);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_NAMESPACES_H_
