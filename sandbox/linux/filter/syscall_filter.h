#ifndef BAILIFF_SANDBOX_LINUX_FILTER_SYSCALL_FILTER_H_
#define BAILIFF_SANDBOX_LINUX_FILTER_SYSCALL_FILTER_H_

#include <compare>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace bailiff {

// The defaults are those of the FULL level.
struct FilterOptions {
  // The host's processes and IPC objects can be named, as there is no
  // namespace.
  bool shares_processes = false;
  // Other commands' processes can be named, even before they have started.
  bool resident = false;
  bool unix_sockets = true;
  bool tcp_sockets = true;
  // UDP, ICMP, and netlink for routes.
  bool other_sockets = true;
  bool debuggers = false;
  bool browsers = false;
  std::vector<std::string> extra_calls;

  auto operator<=>(const FilterOptions&) const = default;
};

// The allowlist as a BPF program, which ends in the marks of filter_marks.h.
absl::StatusOr<std::string> CompileFilter(const FilterOptions& options);

// Whether a policy may name this call in `allow_syscall`.
absl::Status CheckExtraCall(const std::string& name);

std::string SyscallName(int number);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_FILTER_SYSCALL_FILTER_H_
