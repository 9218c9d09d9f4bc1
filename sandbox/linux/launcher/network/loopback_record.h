#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_LOOPBACK_RECORD_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_LOOPBACK_RECORD_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff {

// What tells one sandbox's servers from the rest of the host's loopback. The
// inits of a resident share one, in memory that they inherit.
class LoopbackRecord {
 public:
  struct Server {
    bool sealed = false;
    bool only_ipv6 = false;
  };

  // It lasts until the process exits.
  static absl::StatusOr<LoopbackRecord*> Create();

  // A sealed TCP socket signs each segment with this record's secret (RFC
  // 2385), so the kernel connects it only to another that is. No call reads the
  // secret back. False if the kernel cannot do that.
  bool Seal(const Handle& socket) const;
  // False if it may still be sealed.
  bool Unseal(const Handle& socket) const;

  // Both take a listening socket's inode. False if there is no room.
  bool Add(uint64_t listener, Server server);
  std::optional<Server> Find(uint64_t listener) const;

 private:
  static constexpr size_t kMostOwnListeners = 4096;

  void ForgetClosed();

  std::array<uint8_t, 32> secret_;
  // An inode, shifted left to make room for its `Server`. 0 is a free place.
  std::array<std::atomic<uint64_t>, kMostOwnListeners> listeners_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_LOOPBACK_RECORD_H_
