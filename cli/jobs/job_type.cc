#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "cli/console/units.h"
#include "cli/exit_status.h"
#include "cli/jobs/job_flags.h"
#include "cli/report.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

constexpr char kJobTypeFooter[] =
    R"(The job must have been started with --pty. It prints what has appeared since the
last job type, or the screen of a full-screen program. The exit status is 124 if
the wait expires, and 1 if the job ends without a match for --wait-for.

Examples:
  bailiff job type "$id" 'print(6 * 7)' --key Enter --wait-for '>>> $'
  bailiff job type "$id" --key Down --key Enter)";

absl::Status PrintView(const v1::TerminalView& view) {
  if (view.cut()) Say("job logs has the earlier lines");
  const std::string& text = view.text();
  RETURN_IF_ERROR(Print(text));
  if (!text.empty() && !text.ends_with('\n')) RETURN_IF_ERROR(Print("\n"));
  for (const std::string& part : view.highlighted())
    Say("highlighted: " + part);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int> JobTypeCommand(Flags& flags) {
  JobFlags job(flags);
  flags.Describe("[OPTIONS] ID [TEXT]", kJobTypeFooter);
  v1::InteractRequest request;
  std::optional<std::string> text;
  std::optional<uint64_t> quiet;
  std::optional<uint64_t> timeout;
  bool screen = false;
  bool json = false;
  flags.Positional("TEXT", "What to type", text);
  flags.Repeated({"--key", "NAME", "Then press it: Enter, Up, Ctrl-C, F1, ..."},
                 [&](const std::string& name) {
                   request.add_keys(ToValidUtf8(name));
                   return absl::OkStatus();
                 });
  flags.Text({"--wait-for", "REGEX", "Wait for this to appear, not for quiet"},
             *request.mutable_wait_for());
  flags.Number({"--quiet", "TIME", "How long a silence is (default: 500ms)"},
               ParseMilliseconds, quiet);
  flags.Number({"--timeout", "TIME", "Give up after this long (default: 10s)"},
               ParseMilliseconds, timeout);
  flags.Switch("--screen", "Print the whole screen", screen);
  flags.Switch("--json", "Print the answer as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  if (!IsValidUtf8(text.value_or(""))) {
    return flags.UsageError("TEXT must be UTF-8. job write takes any bytes");
  }
  request.set_job_id(job.id());
  request.set_text(text.value_or(""));
  if (quiet) request.set_quiet_ms(*quiet);
  if (timeout) request.set_timeout_ms(*timeout);
  request.set_whole_screen(screen);
  ASSIGN_OR_RETURN(const v1::InteractResponse response,
                   job.jobs().Interact(request));
  RETURN_IF_ERROR(json ? PrintJson(response) : PrintView(response.view()));
  const bool expired = response.cause() == v1::InteractResponse::TIMED_OUT;
  const bool ended = response.cause() == v1::InteractResponse::JOB_ENDED;
  if (!json && expired) {
    Say(absl::StrCat("the wait expired, and job ", job.id(), " goes on"));
  } else if (!json && ended) {
    Say(absl::StrCat("job ", job.id(), " has ended"));
  }
  if (expired) return kExitTimedOut;
  return ended && !request.wait_for().empty() ? 1 : 0;
}

}  // namespace bailiff::cli
