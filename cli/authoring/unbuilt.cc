#include "cli/authoring/commands.h"

namespace bailiff::cli {

absl::StatusOr<int> LearnCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}
absl::StatusOr<int> PolicyInitCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}
absl::StatusOr<int> PolicyShowCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}
absl::StatusOr<int> PolicyTestCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}
absl::StatusOr<int> PolicyLintCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}
absl::StatusOr<int> PolicyDiffCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}
absl::StatusOr<int> PolicyImportCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}

}  // namespace bailiff::cli
