#ifndef BAILIFF_CLI_AUTHORING_COMMANDS_H_
#define BAILIFF_CLI_AUTHORING_COMMANDS_H_

#include "absl/status/statusor.h"
#include "cli/flags.h"

namespace bailiff::cli {

absl::StatusOr<int> LearnCommand(Flags& flags);
absl::StatusOr<int> PolicyInitCommand(Flags& flags);
absl::StatusOr<int> PolicyShowCommand(Flags& flags);
absl::StatusOr<int> PolicyTestCommand(Flags& flags);
absl::StatusOr<int> PolicyLintCommand(Flags& flags);
absl::StatusOr<int> PolicyDiffCommand(Flags& flags);
absl::StatusOr<int> PolicyImportCommand(Flags& flags);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_AUTHORING_COMMANDS_H_
