#ifndef BAILIFF_SANDBOX_HOST_LINE_H_
#define BAILIFF_SANDBOX_HOST_LINE_H_

#include <cstddef>

namespace bailiff {

// A command that asks for a socket of this protocol gets one whose other end
// the host has. That needs no path and no port, so no other process can get at
// it, and no program closes it by mistake before it starts git.
inline constexpr int kHostLineProtocol = 0xBA11;

// It carries one SigningRequest and one SigningReply, each up to its end.
inline constexpr size_t kLargestSigned = size_t{4} << 20;

// Has the signing client stand in for git's gpg.ssh.defaultKeyCommand.
inline constexpr char kDefaultKeyArgument[] = "default-key";

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_HOST_LINE_H_
