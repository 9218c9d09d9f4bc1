#include <optional>

#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/exit_status.h"
#include "cli/mcp/commands.h"
#include "cli/server_flags.h"
#include "serve/mcp/server.h"

namespace bailiff::cli {
namespace {

constexpr uint64_t kLargestBudget = 1 << 20;

constexpr char kMcpFooter[] =
    R"(An agent's MCP client starts this, and gets tools for commands, jobs, terminals,
ports, files and search, all under the policy.

Example of a client's settings:
  {"mcpServers": {"bailiff": {"command": "bailiff",
                              "args": ["mcp", "--workspace", "/src/app"]}}})";

}  // namespace

absl::StatusOr<int> McpCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", kMcpFooter);
  ServerFlags server(flags);
  std::optional<uint64_t> budget;
  flags.Value({"--budget", "BYTES",
               "Output or file content in one result (default: 32768)"},
              ReadCountInto(budget, 1 << 10, kLargestBudget));
  RETURN_IF_ERROR(flags.Parse());

  serve::mcp::ServerOptions options{.input = kStdin, .output = kStdout};
  options.budget = budget.value_or(options.budget);
  ASSIGN_OR_RETURN(const Policy policy, server.Load(options.service));
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  RETURN_IF_ERROR(serve::mcp::Serve(policy, options, signals.token()));
  return signals.token().stop_requested() ? kExitCancelled : 0;
}

}  // namespace bailiff::cli
