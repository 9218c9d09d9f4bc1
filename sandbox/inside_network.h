#ifndef BAILIFF_SANDBOX_INSIDE_NETWORK_H_
#define BAILIFF_SANDBOX_INSIDE_NETWORK_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff {

// The host's way into one sandbox's network. Safe to share between threads, and
// to use after the sandbox has ended, when its calls fail.
class InsideNetwork {
 public:
  virtual ~InsideNetwork() = default;

  // A new socket that belongs to the sandbox's network, made with socket(2)'s
  // arguments. The sandbox's processes never hold it.
  virtual absl::StatusOr<Handle> MakeSocket(int domain, int type,
                                            int protocol) = 0;

  // Its network is the host's, but init makes each connection, and allows only
  // those to the sandbox's own servers and along the command's `routes`.
  virtual bool is_brokered() const { return false; }

  // On the host. The sandbox's processes are exactly its descendants. On
  // Windows, which has no init, the number in the name of their job object.
  virtual int64_t init_pid() const = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_INSIDE_NETWORK_H_
