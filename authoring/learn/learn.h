#ifndef BAILIFF_AUTHORING_LEARN_LEARN_H_
#define BAILIFF_AUTHORING_LEARN_LEARN_H_

// Runs a command in the sandbox, lets it start what it likes, and writes the
// policy that allows that and no more. The command reaches only the files of
// the base policy. The new one grants those that it was refused, if they are
// harmless.

#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "authoring/policy_text.h"
#include "bailiff/policy.h"
#include "bailiff/runner.h"
#include "bailiff/v1/request.pb.h"
#include "bailiff/v1/result.pb.h"
#include "base/handle.h"
#include "base/host.h"

namespace bailiff {

struct LearnOptions {
  Host host;
  std::string workspace;
  // How the new policy names the base in `extends`. Without it, the base is to
  // be `LearningBase`, perhaps under a ceiling.
  std::string extends;
  // Lets the command reach the public hosts that it asks for. Otherwise they
  // are recorded and refused.
  bool online = false;

  OutputListener listener;
  std::optional<Handle::Native> input;
  std::stop_token stop;
};

struct Learned {
  v1::RunResult result;
  // Empty if the command did not start.
  std::optional<authoring::Draft> policy;
};

// Every safe default, the host's toolchains, and no rule.
absl::StatusOr<Policy> LearningBase();

// The base's DENY and ASK rules and its ceilings hold, with nobody to ask.
absl::StatusOr<Learned> Learn(const Policy& base, const v1::RunRequest& request,
                              const LearnOptions& options);

}  // namespace bailiff

#endif  // BAILIFF_AUTHORING_LEARN_LEARN_H_
