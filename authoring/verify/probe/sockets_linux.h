#ifndef BAILIFF_AUTHORING_VERIFY_PROBE_SOCKETS_LINUX_H_
#define BAILIFF_AUTHORING_VERIFY_PROBE_SOCKETS_LINUX_H_

#include <string>

#include "authoring/verify/probe/attempt.h"

namespace bailiff::probe {

// As `AskLoopback`, for a socket file, or an abstract name after "@".
Obstacle AskUnixSocket(const std::string& name);

}  // namespace bailiff::probe

#endif  // BAILIFF_AUTHORING_VERIFY_PROBE_SOCKETS_LINUX_H_
