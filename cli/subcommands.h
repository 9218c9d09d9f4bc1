#ifndef BAILIFF_CLI_SUBCOMMANDS_H_
#define BAILIFF_CLI_SUBCOMMANDS_H_

// Each subcommand declares its flags, parses them, does its work and returns
// the exit status. An error is printed, and exits with kExitOwnError. To add
// one, declare it here and give it a line in dispatch.cc.

#include "absl/status/statusor.h"
#include "cli/flags.h"

namespace bailiff::cli {

absl::StatusOr<int> RunCommand(Flags& flags);
absl::StatusOr<int> CheckCommand(Flags& flags);
absl::StatusOr<int> DoctorCommand(Flags& flags);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_SUBCOMMANDS_H_
