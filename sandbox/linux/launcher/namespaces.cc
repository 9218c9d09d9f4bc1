#include "sandbox/linux/launcher/namespaces.h"

#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/files/mount_calls.h"

namespace bailiff {

absl::Status CheckNamespaceCall(int result, absl::string_view what) {
  if (result >= 0 || errno != ENOSPC) return CheckCall(result, what);
  return absl::FailedPreconditionError(
      absl::StrCat(what, ": a limit in /proc/sys/user forbids it"));
}

absl::Status KeepIdentity(const Handle& proc, uid_t user, gid_t group) {
  RETURN_IF_ERROR(WriteSetting(proc, "self/setgroups", "deny"));
  RETURN_IF_ERROR(
      WriteSetting(proc, "self/uid_map", absl::StrCat(user, " ", user, " 1")));
  return WriteSetting(proc, "self/gid_map",
                      absl::StrCat(group, " ", group, " 1"));
}

absl::StatusOr<Handle> MakeSocket(const wire::SocketRequest& request) {
  return Handle::Adopt(socket(request.domain(), request.type() | SOCK_CLOEXEC,
                              request.protocol()),
                       "make a socket in the sandbox");
}

absl::Status LeaveHostNamespaces(bool share_ipc) {
  RETURN_IF_ERROR(CheckNamespaceCall(
      unshare(CLONE_NEWNS | CLONE_NEWUTS | (share_ipc ? 0 : CLONE_NEWIPC)),
      "make mount, IPC and UTS namespaces"));
  // Or what the host mounts later would appear, writable, in a read-only grant.
  return CheckCall(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr),
                   "make the mounts private");
}

absl::StatusOr<Handle> LeaveHostNetwork(const Handle& proc) {
  RETURN_IF_ERROR(
      CheckNamespaceCall(unshare(CLONE_NEWNET), "make a network namespace"));
  ASSIGN_OR_RETURN(const Handle any_socket,
                   Handle::Adopt(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0),
                                 "make a socket"));
  ifreq loopback{.ifr_ifrn = {"lo"}};
  loopback.ifr_flags = IFF_UP;
  RETURN_IF_ERROR(CheckCall(ioctl(any_socket.get(), SIOCSIFFLAGS, &loopback),
                            "bring the loopback up"));
  // A convenience: no port is special in a network that is the command's own.
  WriteSetting(proc, "sys/net/ipv4/ip_unprivileged_port_start", "0")
      .IgnoreError();
  return Handle::Adopt(ioctl(any_socket.get(), SIOCGSKNS),
                       "open the network namespace");
}

}  // namespace bailiff
