#ifndef BAILIFF_RUNNER_AUDIT_REPLAY_H_
#define BAILIFF_RUNNER_AUDIT_REPLAY_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "base/host.h"
#include "policy/policy.h"
#include "proto/audit_log.pb.h"

namespace bailiff {

// Plans each command of an audit log again, under `policy` and with the files
// as they are now. Unless `workspace` is empty, it stands for every workspace
// in the log. It starts and changes nothing.
absl::StatusOr<v1::ReplayReport> ReplayLog(Handle::Native log,
                                           const Policy& policy,
                                           const Host& host,
                                           const std::string& workspace);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_AUDIT_REPLAY_H_
