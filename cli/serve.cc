#include <optional>
#include <string>
#include <utility>

#include "base/path.h"
#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/exit_status.h"
#include "cli/server_flags.h"
#include "cli/subcommands.h"
#include "serve/stdio/server.h"

namespace bailiff::cli {
namespace {

constexpr char kServeFooter[] =
    R"(The methods are those of bailiff/v1/service.proto. At the end of its input, the
server answers what it has read, and exits with 0.

Example:
  echo '{"jsonrpc":"2.0","id":1,"method":"Run","params":{"argv":["ls"]}}' |
    bailiff serve)";

}  // namespace

absl::StatusOr<int> ServeCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", kServeFooter);
  ServerFlags server(flags);
  serve::ServiceOptions options;
  bool protobuf = false;
  std::optional<uint64_t> runs;
  std::optional<uint64_t> prepared;
  flags.Switch("--protobuf",
               "Use length-delimited protobuf, not JSON-RPC lines", protobuf);
  flags.Repeated({"--workspaces-in", "DIR",
                  "Let the client work in any folder directly in DIR"},
                 [&](const std::string& folder) -> absl::Status {
                   ASSIGN_OR_RETURN(options.workspace_parents.emplace_back(),
                                    PathFromUser(folder));
                   return absl::OkStatus();
                 });
  flags.Value(
      {"--max-runs", "N", "Runs at once; more wait their turn (default: 64)"},
      ReadCountInto(runs, 1, 256));
  flags.Value(
      {"--prepared", "N", "Sandboxes kept ready for each runner (default: 2)"},
      ReadCountInto(prepared, 0, 64));
  RETURN_IF_ERROR(flags.Parse());

  ASSIGN_OR_RETURN(const Policy policy, server.Load(options));
  if (prepared) options.runner.prepared_sandboxes = *prepared;
  options.max_concurrent_runs = runs.value_or(options.max_concurrent_runs);
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  RETURN_IF_ERROR(serve::Serve(
      policy, std::move(options),
      {kStdin, kStdout,
       protobuf ? serve::MakeFrameCodec() : serve::MakeJsonRpcCodec()},
      signals.token()));
  return signals.token().stop_requested() ? kExitCancelled : 0;
}

}  // namespace bailiff::cli
