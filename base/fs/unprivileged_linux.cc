#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs/unprivileged.h"
#include "base/status_macros.h"

namespace bailiff::fs {
namespace {

// Changes this thread's effective capabilities, and returns the old ones.
absl::StatusOr<uint64_t> ExchangeCapabilities(uint64_t wanted) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct sets[2]{};
  RETURN_IF_ERROR(CheckCall(syscall(SYS_capget, &header, sets), "capget"));
  const uint64_t old = uint64_t{sets[1].effective} << 32 | sets[0].effective;
  if (old == wanted) return old;
  sets[0].effective = static_cast<uint32_t>(wanted);
  sets[1].effective = static_cast<uint32_t>(wanted >> 32);
  RETURN_IF_ERROR(CheckCall(syscall(SYS_capset, &header, sets), "capset"));
  return old;
}

}  // namespace

absl::StatusOr<Unprivileged> Unprivileged::Become() {
  ASSIGN_OR_RETURN(const uint64_t dropped, ExchangeCapabilities(0));
  return Unprivileged(dropped);
}

Unprivileged::~Unprivileged() {
  if (dropped_ != 0) ExchangeCapabilities(dropped_).IgnoreError();
}

}  // namespace bailiff::fs
