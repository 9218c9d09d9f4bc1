#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_SOCKET_TRAPS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_SOCKET_TRAPS_H_

#include <linux/filter.h>

#include <vector>

namespace bailiff {

// BPF to go before the filter. It traps the calls of `ConnectionBroker`, and
// fails those that would get round it.
std::vector<sock_filter> SocketTraps();

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_NETWORK_SOCKET_TRAPS_H_
