#ifndef BAILIFF_AUTHORING_VERIFY_VERIFY_H_
#define BAILIFF_AUTHORING_VERIFY_VERIFY_H_

// Checks a policy's walls on this machine. Each probe makes one harmless
// attempt on a canary of its own, in the real sandbox and then without it.
// docs/verify.md says what that does and does not show.

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/policy.h"
#include "bailiff/v1/verify.pb.h"
#include "base/host.h"

namespace bailiff {

struct VerifyOptions {
  // The folder that the policy is meant for, if there is one. It is never
  // opened: the policy's paths in it are moved to a stand-in.
  std::string workspace;
  // Names or groups of probes, such as "files.read-outside" or "network". One
  // that matches nothing is an error. Without `only`, all run.
  std::vector<std::string> only;
  std::vector<std::string> skip;
  // Default this process's.
  std::optional<Host> host;
  std::stop_token stop;
};

// A wall that gives way is a failed probe in the report. An error means that
// nothing could be checked. It leaves no file or process behind.
absl::StatusOr<v1::VerifyReport> Verify(const Policy& policy,
                                        const VerifyOptions& options = {});

// This platform's probes, without those for a policy's own `hide` and
// `protect`, whose group is "policy".
std::vector<std::string> ProbeNames();

}  // namespace bailiff

#endif  // BAILIFF_AUTHORING_VERIFY_VERIFY_H_
