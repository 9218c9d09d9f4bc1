#include "cli/verify/commands.h"

namespace bailiff::cli {

absl::StatusOr<int> PolicyReplayCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}
absl::StatusOr<int> VerifyCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}

}  // namespace bailiff::cli
