#ifndef BAILIFF_CLI_MANUAL_COMMANDS_H_
#define BAILIFF_CLI_MANUAL_COMMANDS_H_

#include <span>

#include "absl/status/statusor.h"
#include "cli/flags.h"
#include "cli/subcommands.h"

namespace bailiff::cli {

absl::StatusOr<int> ManualCommand(Flags& flags,
                                  std::span<const Subcommand> all);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_MANUAL_COMMANDS_H_
