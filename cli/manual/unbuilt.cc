#include "cli/manual/commands.h"

namespace bailiff::cli {

absl::StatusOr<int> ManualCommand(Flags&, std::span<const Subcommand>) {
  return absl::UnimplementedError("this subcommand is not built yet");
}

}  // namespace bailiff::cli
