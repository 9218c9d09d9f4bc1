#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_HOME_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_HOME_H_

#include <string>

#include "absl/status/status.h"
#include "sandbox/spec.pb.h"

namespace bailiff::win32 {

// Points the command's home and temporary folders, under each name that Windows
// programs know them by, at the empty folder `home` and at `temp`. A home that
// the policy grants is used instead.
absl::Status MoveIn(const internal::SandboxSpec& spec, const std::string& home,
                    const std::string& temp, bool restricted,
                    internal::CommandSpec& command);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_HOME_H_
