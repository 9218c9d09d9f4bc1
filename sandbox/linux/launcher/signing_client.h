#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_SIGNING_CLIENT_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_SIGNING_CLIENT_H_

#include <span>

namespace bailiff {

// Stands in for gpg and ssh-keygen when git runs them in a sandbox. It passes
// git's requests to the host, and becomes the real program for all that the
// host leaves to it. Nothing here is trusted. Returns the exit status.
int RunSigningClient(std::span<char*> argv);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_SIGNING_CLIENT_H_
