#ifndef BAILIFF_SANDBOX_NET_SPLICE_H_
#define BAILIFF_SANDBOX_NET_SPLICE_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "base/handle.h"
#include "sandbox/net/socket.h"

namespace bailiff::net {

// Carries bytes from one socket to another without copying them. The kernel may
// raise SIGPIPE, so the calling thread must have blocked that.
class SplicePipe {
 public:
  explicit SplicePipe(Pipe pipe) : pipe_(std::move(pipe)) {}

  // Never says that the stream has ended: only `Receive` can tell.
  Transfer Fill(const Handle& from);
  Transfer Empty(const Handle& to);

  bool empty() const { return held_ == 0; }

 private:
  Pipe pipe_;
  size_t held_ = 0;
};

// A few pipes for all of a loop's connections, since each costs two descriptors
// and counts against the user's allowance of pipe memory.
class SplicePool {
 public:
  // Null if there is none to spare.
  std::unique_ptr<SplicePipe> Take();
  void Return(std::unique_ptr<SplicePipe> pipe);

 private:
  std::vector<std::unique_ptr<SplicePipe>> idle_;
  int lent_ = 0;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_SPLICE_H_
