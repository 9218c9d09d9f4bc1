#ifndef BAILIFF_SANDBOX_LINUX_LINUX_SANDBOX_H_
#define BAILIFF_SANDBOX_LINUX_LINUX_SANDBOX_H_

#include <memory>

#include "absl/status/statusor.h"
#include "sandbox/linux/report.h"
#include "sandbox/linux/wire/channel.h"
#include "sandbox/sandbox.h"

namespace bailiff {

// The host's side of one sandbox, given its two channels to init.
absl::StatusOr<std::unique_ptr<Sandbox>> MakeLinuxSandbox(SandboxTraits traits,
                                                          Channel control,
                                                          Channel sockets);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LINUX_SANDBOX_H_
