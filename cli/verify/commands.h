#ifndef BAILIFF_CLI_VERIFY_COMMANDS_H_
#define BAILIFF_CLI_VERIFY_COMMANDS_H_

#include "absl/status/statusor.h"
#include "cli/flags.h"

namespace bailiff::cli {

absl::StatusOr<int> PolicyReplayCommand(Flags& flags);
absl::StatusOr<int> VerifyCommand(Flags& flags);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_VERIFY_COMMANDS_H_
