#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_RESTRICTED_TOKEN_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_RESTRICTED_TOKEN_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"

namespace bailiff::win32 {

// This process's token with two walls, both of which a write has to pass.
//
// It is write-restricted: the object must grant the write to the user, and also
// to `run_sid`, one of `capabilities`, the logon session or Everyone. Without
// the last two, system libraries fail to start.
//
// It has low integrity: the object must be labelled low. That closes what is
// open to Everyone, and withholds FILE_DELETE_CHILD, which Windows does not
// count as a write and which the user has on every folder of the profile.
//
// What its processes make is open to `run_sid`, and so to no other run.
absl::StatusOr<Handle> MakeRestrictedToken(
    const std::string& run_sid, const std::vector<std::string>& capabilities);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_RESTRICTED_TOKEN_H_
