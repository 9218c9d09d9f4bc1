#include "cli/mcp/commands.h"

namespace bailiff::cli {

absl::StatusOr<int> McpCommand(Flags&) {
  return absl::UnimplementedError("this subcommand is not built yet");
}

}  // namespace bailiff::cli
