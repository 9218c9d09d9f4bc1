#ifndef BAILIFF_CLI_MCP_COMMANDS_H_
#define BAILIFF_CLI_MCP_COMMANDS_H_

#include "absl/status/statusor.h"
#include "cli/flags.h"

namespace bailiff::cli {

absl::StatusOr<int> McpCommand(Flags& flags);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_MCP_COMMANDS_H_
