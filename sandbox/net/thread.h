#ifndef BAILIFF_SANDBOX_NET_THREAD_H_
#define BAILIFF_SANDBOX_NET_THREAD_H_

#include <functional>

#include "absl/status/status.h"

namespace bailiff::net {

// Runs `work` on a thread that nobody joins, with SIGPIPE blocked. Unlike
// std::thread, it does not throw when the system has no thread to give.
absl::Status StartThread(std::function<void()> work);

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_THREAD_H_
