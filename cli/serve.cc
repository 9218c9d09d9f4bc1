// serve and mcp.

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/handle.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/console/units.h"
#include "cli/exit_status.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"
#include "serve/mcp/server.h"
#include "serve/options.h"
#include "serve/stdio/server.h"

namespace bailiff::cli {
namespace {

constexpr char kServeFooter[] =
    R"(The methods are those of bailiff/v1/service.proto. At the end of its input, the
server answers what it has read, and exits with 0.

Example:
  echo '{"jsonrpc":"2.0","id":1,"method":"Run","params":{"argv":["ls"]}}' |
    bailiff serve)";

constexpr uint64_t kLargestBudget = 1 << 20;

constexpr char kMcpFooter[] =
    R"(An agent's MCP client starts this, and gets tools for commands, jobs, terminals,
ports, files and search, all under the policy.

Example of a client's settings:
  {"mcpServers": {"bailiff": {"command": "bailiff",
                              "args": ["mcp", "--workspace", "/src/app"]}}})";

// The flags that both share.
class ServerFlags {
 public:
  explicit ServerFlags(Flags& flags) : where_(flags) {
    flags.Text({"--owner", "KEY",
                "Whose jobs the client sees (default: a key made\n"
                "from the policy and the workspace)"},
               owner_);
    flags.Text({"--device-id", "ID",
                "A name for this machine, which SystemInfo gives"},
               device_id_);
  }

  // Leaves the rest of stdin unread.
  absl::Status ReadPolicyFromStdin(size_t bytes) {
    std::string text(bytes, '\0');
    for (std::span<char> rest(text); !rest.empty();) {
      ASSIGN_OR_RETURN(const size_t count, ReadSome(kStdin, rest));
      if (count == 0) {
        return absl::InvalidArgumentError(absl::StrCat(
            "--policy-bytes: stdin ended ", rest.size(), " bytes too soon"));
      }
      rest = rest.subspan(count);
    }
    return where_.SetPolicyText(std::move(text));
  }

  // Gives the policy, and fills in what these flags decide.
  absl::StatusOr<Policy> Load(serve::ServiceOptions& options) const {
    ASSIGN_OR_RETURN(const Policy policy, where_.LoadPolicy());
    options.runner = where_.Options();
    std::string owner = serve::DefaultOwner(policy, where_.policy_source(),
                                            options.runner.workspace);
    // Two texts may extend the same files.
    if (const std::optional<std::string>& text = where_.policy_text()) {
      absl::StrAppend(&owner, "-", Sha256(*text).substr(0, 16));
    }
    options.runner.owner_key = owner_.value_or(owner);
    options.runner.prepared_sandboxes = RunnerOptions().prepared_sandboxes;
    options.device_id = device_id_;
    return policy;
  }

 private:
  RunnerFlags where_;
  std::optional<std::string> owner_;
  std::string device_id_;
};

Flags::Reader ReadCountInto(std::optional<uint64_t>& target, uint64_t least,
                            uint64_t most) {
  return [&target, least, most](const std::string& text) -> absl::Status {
    ASSIGN_OR_RETURN(target, ParseCount(text));
    if (*target >= least && *target <= most) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat("it must be from ", least, " to ", most));
  };
}

}  // namespace

absl::StatusOr<int> ServeCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", kServeFooter);
  ServerFlags server(flags);
  serve::ServiceOptions options;
  bool protobuf = false;
  std::optional<uint64_t> runs;
  std::optional<uint64_t> prepared;
  std::optional<uint64_t> policy_bytes;
  flags.Value({"--policy-bytes", "N",
               "The first N bytes of stdin are the policy's text"},
              ReadCountInto(policy_bytes, 0, serve::kMaxRequestBytes));
  flags.Switch("--protobuf",
               "Use length-delimited protobuf, not JSON-RPC lines", protobuf);
  flags.Switch("--grants", "Let the client widen the policy of a resident",
               options.may_grant);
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

  if (policy_bytes) RETURN_IF_ERROR(server.ReadPolicyFromStdin(*policy_bytes));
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

absl::StatusOr<int> McpCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", kMcpFooter);
  ServerFlags server(flags);
  std::optional<uint64_t> budget;
  flags.Value({"--budget", "BYTES",
               "Output or file content in one result (default: 32768)"},
              ReadCountInto(budget, 1 << 10, kLargestBudget));
  serve::mcp::ServerOptions options{.input = kStdin, .output = kStdout};
  flags.Value(
      {"--tools", "SET", "List core (the default) or all tools"},
      [&](const std::string& name) {
        if (name == "all") options.listing = serve::mcp::Listing::kAll;
        return name == "all" || name == "core"
                   ? absl::OkStatus()
                   : absl::InvalidArgumentError("it must be core or all");
      });
  flags.Switch(
      "--fresh",
      "Give each command a new sandbox, so that no cd,\nexport or server lasts",
      options.fresh);
  RETURN_IF_ERROR(flags.Parse());

  // There it is the user who approves, and never the model.
  options.service.may_grant = true;
  options.budget = budget.value_or(options.budget);
  ASSIGN_OR_RETURN(const Policy policy, server.Load(options.service));
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  RETURN_IF_ERROR(serve::mcp::Serve(policy, options, signals.token()));
  return signals.token().stop_requested() ? kExitCancelled : 0;
}

}  // namespace bailiff::cli
