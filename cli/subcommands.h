#ifndef BAILIFF_CLI_SUBCOMMANDS_H_
#define BAILIFF_CLI_SUBCOMMANDS_H_

// Each subcommand declares its flags, parses them, does its work and returns
// the exit status. An error is printed, and exits with kExitOwnError. To add
// one, declare it here and give it a line in dispatch.cc.

#include <span>

#include "absl/status/statusor.h"
#include "cli/flags.h"

namespace bailiff::cli {

struct Subcommand {
  // One word, or a group's word and one more.
  absl::string_view name;
  absl::string_view summary;
  absl::StatusOr<int> (*run)(Flags&);
};

absl::StatusOr<int> RunCommand(Flags& flags);
absl::StatusOr<int> CheckCommand(Flags& flags);
absl::StatusOr<int> DoctorCommand(Flags& flags);
absl::StatusOr<int> StateShowCommand(Flags& flags);
absl::StatusOr<int> StateCleanCommand(Flags& flags);
absl::StatusOr<int> ServeCommand(Flags& flags);
absl::StatusOr<int> JobStartCommand(Flags& flags);
absl::StatusOr<int> JobGetCommand(Flags& flags);
absl::StatusOr<int> JobListCommand(Flags& flags);
absl::StatusOr<int> JobLogsCommand(Flags& flags);
absl::StatusOr<int> JobWaitCommand(Flags& flags);
absl::StatusOr<int> JobStopCommand(Flags& flags);
absl::StatusOr<int> JobRemoveCommand(Flags& flags);
absl::StatusOr<int> JobWriteCommand(Flags& flags);
absl::StatusOr<int> JobTypeCommand(Flags& flags);
absl::StatusOr<int> JobAttachCommand(Flags& flags);

absl::StatusOr<int> StageListCommand(Flags& flags);
absl::StatusOr<int> StageShowCommand(Flags& flags);
absl::StatusOr<int> StageApplyCommand(Flags& flags);
absl::StatusOr<int> StageDiscardCommand(Flags& flags);

absl::StatusOr<int> ResidentListCommand(Flags& flags);
absl::StatusOr<int> ResidentStopCommand(Flags& flags);
absl::StatusOr<int> ResidentPublishCommand(Flags& flags);
absl::StatusOr<int> ResidentAllowCommand(Flags& flags);

absl::StatusOr<int> UndoCommand(Flags& flags);
absl::StatusOr<int> RedoCommand(Flags& flags);
absl::StatusOr<int> HistoryListCommand(Flags& flags);
absl::StatusOr<int> HistoryShowCommand(Flags& flags);
absl::StatusOr<int> HistoryMarkCommand(Flags& flags);

absl::StatusOr<int> HeldListCommand(Flags& flags);
absl::StatusOr<int> HeldShowCommand(Flags& flags);
absl::StatusOr<int> HeldAcceptCommand(Flags& flags);
absl::StatusOr<int> HeldDiscardCommand(Flags& flags);

absl::StatusOr<int> LearnCommand(Flags& flags);
absl::StatusOr<int> PolicyInitCommand(Flags& flags);
absl::StatusOr<int> PolicyShowCommand(Flags& flags);
absl::StatusOr<int> PolicyTestCommand(Flags& flags);
absl::StatusOr<int> PolicyLintCommand(Flags& flags);
absl::StatusOr<int> PolicyDiffCommand(Flags& flags);
absl::StatusOr<int> PolicyImportCommand(Flags& flags);

absl::StatusOr<int> PolicyReplayCommand(Flags& flags);
absl::StatusOr<int> VerifyCommand(Flags& flags);

absl::StatusOr<int> McpCommand(Flags& flags);
absl::StatusOr<int> SetupCommand(Flags& flags);
absl::StatusOr<int> HookCommand(Flags& flags);

absl::StatusOr<int> ManualCommand(Flags& flags,
                                  std::span<const Subcommand> all);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_SUBCOMMANDS_H_
