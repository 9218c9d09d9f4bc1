#include "cli/server_flags.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/console/units.h"
#include "cli/own_program.h"
#include "serve/default_owner.h"

namespace bailiff::cli {

ServerFlags::ServerFlags(Flags& flags) : where_(flags) {
  flags.Text({"--owner", "KEY",
              "Whose jobs the client sees (default: a key made\nfrom the "
              "policy and the workspace)"},
             owner_);
  flags.Text(
      {"--device-id", "ID", "A name for this machine, which SystemInfo gives"},
      device_id_);
}

absl::StatusOr<Policy> ServerFlags::Load(serve::ServiceOptions& options) const {
  ASSIGN_OR_RETURN(const Policy policy, where_.LoadPolicy());
  options.runner = where_.Options();
  options.runner.owner_key = owner_.value_or(serve::DefaultOwner(
      policy, where_.policy_source(), options.runner.workspace));
  options.runner.prepared_sandboxes = RunnerOptions().prepared_sandboxes;
  options.runner.supervisor_program = OwnProgram();
  options.device_id = device_id_.value_or("");
  return policy;
}

Flags::Reader ReadCountInto(std::optional<uint64_t>& target, uint64_t least,
                            uint64_t most) {
  return [&target, least, most](const std::string& text) -> absl::Status {
    ASSIGN_OR_RETURN(target, ParseCount(text));
    if (*target >= least && *target <= most) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat("it must be from ", least, " to ", most));
  };
}

}  // namespace bailiff::cli
