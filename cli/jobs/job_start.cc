#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/console/units.h"
#include "cli/exit_status.h"
#include "cli/jobs/job_flags.h"
#include "cli/report.h"
#include "cli/request_flags.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

constexpr char kJobStartFooter[] =
    R"(The job outlives this program. Exit status: 0 once it has started, or else
what run would give.

Example:
  id=$(bailiff job start -- make test) && bailiff job wait "$id")";

absl::Status ReadTerminalSize(const std::string& text, v1::TerminalSize& size) {
  const std::pair<absl::string_view, absl::string_view> sides =
      absl::StrSplit(text, absl::MaxSplits(absl::ByAnyChar("xX"), 1));
  const absl::StatusOr<uint64_t> columns = ParseShortNumber(sides.first);
  const absl::StatusOr<uint64_t> rows = ParseShortNumber(sides.second);
  if (!columns.ok() || !rows.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", text, "' is not a size such as 120x40"));
  }
  size.set_columns(*columns);
  size.set_rows(*rows);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int> JobStartCommand(Flags& flags) {
  flags.Describe("[OPTIONS] (-c TEXT | -- ARGV...)", kJobStartFooter);
  RunnerFlags where(flags);
  OwnerFlag owner(flags);
  v1::StartJobRequest request;
  std::optional<std::string> request_id;
  std::optional<uint64_t> wait;
  bool terminal = false;
  bool open_input = false;
  bool json = false;
  flags.Text({"--request-id", "KEY",
              "Start at most one job for KEY, however often asked"},
             request_id);
  flags.Text({"--label", "TEXT", "Its name in lists (default: the program's)"},
             *request.mutable_label());
  flags.Switch("--pty", "Run it in a terminal; with no command, a shell",
               terminal);
  flags.Value({"--size", "COLSxROWS", "The terminal's size (default: 80x24)"},
              [&](const std::string& text) {
                return ReadTerminalSize(text, *request.mutable_terminal());
              });
  flags.Switch("--stdin", "Keep its stdin open for job write", open_input);
  flags.Number({"--wait", "TIME", "Wait up to this long for its end"},
               ParseMilliseconds, wait);
  flags.Switch("--json", "Print the job and its plan as JSON", json);
  RequestFlags what(flags);
  RETURN_IF_ERROR(flags.Parse());
  if (request.has_terminal() && !terminal)
    return flags.UsageError("--size needs --pty");
  if (request_id == "")
    return flags.UsageError("--request-id: its value is empty");
  ASSIGN_OR_RETURN(*request.mutable_run(), what.Build(where, terminal));
  if (terminal) request.mutable_terminal();
  request.set_detached(true);
  request.set_request_id(request_id.value_or(""));
  request.set_open_input(open_input);
  request.set_wait_ms(wait.value_or(0));

  ASSIGN_OR_RETURN(const Policy policy, where.LoadPolicy());
  RunnerOptions options = where.Options();
  options.owner_key = owner.key();
  ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner,
                   Runner::Create(policy, std::move(options)));
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  ASSIGN_OR_RETURN(const v1::StartJobResponse response,
                   runner->jobs().StartJob(request, signals.token()));
  const v1::RunResult* failure = WhyNotStarted(response);
  if (response.reused() && !json) {
    Say(absl::StrCat("the request id had started this job already: ",
                     response.job().id()));
  }
  if (json) {
    RETURN_IF_ERROR(PrintJson(response));
  } else if (failure != nullptr) {
    SayResult(*failure);
  } else {
    SayJobStart(response.job(), where.uses_default_policy());
    RETURN_IF_ERROR(Print(absl::StrCat(response.job().id(), "\n")));
  }
  return failure != nullptr ? ExitStatusOf(*failure) : 0;
}

}  // namespace bailiff::cli
