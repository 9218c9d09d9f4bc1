#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "bailiff/plan.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "cli/exit_status.h"
#include "cli/request_flags.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

constexpr char kCheckFooter[] =
    R"(Exit status: 0 if the command is allowed or the path is readable, 126 if not,
and 125 if Bailiff failed.

Examples:
  bailiff check -- npm test
  bailiff check --path .env)";

absl::StatusOr<int> CheckOnePath(const RunnerFlags& where,
                                 const std::string& path, bool json) {
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  v1::CheckPathRequest request;
  ASSIGN_OR_RETURN(const std::string asked, PathFromUser(path));
  request.set_path(JoinPath(where.CurrentFolder(), asked));
  ASSIGN_OR_RETURN(const v1::PathAccess access, runner->CheckPath(request));
  RETURN_IF_ERROR(
      json ? PrintJson(access)
           : Print(absl::StrCat(EscapeForDisplay(access.path()), ": ",
                                access.readable() ? "" : "not ", "readable, ",
                                access.writable() ? "" : "not ", "writable\n  ",
                                EscapeForDisplay(access.explanation()), "\n")));
  return access.readable() ? 0 : kExitRefused;
}

}  // namespace

absl::StatusOr<int> CheckCommand(Flags& flags) {
  flags.Describe("[OPTIONS] (-c TEXT | -- ARGV... | --path PATH)",
                 kCheckFooter);
  RunnerFlags where(flags);
  bool json = false;
  std::optional<std::string> path;
  flags.Switch("--json", "Print the answer as JSON", json);
  flags.Text({"--path", "PATH", "Say whether commands can read and write PATH"},
             path);
  RequestFlags what(flags);
  RETURN_IF_ERROR(flags.Parse());
  if (path) {
    if (path->empty()) return flags.UsageError("--path: its value is empty");
    if (what.has_command()) {
      return flags.UsageError("give a command or --path, and not both");
    }
    return CheckOnePath(where, *path, json);
  }
  ASSIGN_OR_RETURN(const v1::RunRequest request, what.Build(where));
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  ASSIGN_OR_RETURN(const v1::Plan plan, runner->Check(request));
  RETURN_IF_ERROR(json ? PrintJson(plan) : Print(RenderPlan(plan)));
  return plan.verdict() == v1::ALLOW ? 0 : kExitRefused;
}

}  // namespace bailiff::cli
