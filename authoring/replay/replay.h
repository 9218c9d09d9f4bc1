#ifndef BAILIFF_AUTHORING_REPLAY_REPLAY_H_
#define BAILIFF_AUTHORING_REPLAY_REPLAY_H_

#include <string>

#include "absl/status/statusor.h"
#include "bailiff/policy.h"
#include "bailiff/v1/audit_log.pb.h"
#include "base/handle.h"
#include "base/host.h"

namespace bailiff {

// Plans each command of an audit log again, under `policy` and with the files
// as they are now. Unless `workspace` is empty, it stands for every workspace
// in the log. It starts and changes nothing.
absl::StatusOr<v1::ReplayReport> ReplayLog(Handle::Native log,
                                           const Policy& policy,
                                           const Host& host,
                                           const std::string& workspace);

}  // namespace bailiff

#endif  // BAILIFF_AUTHORING_REPLAY_REPLAY_H_
