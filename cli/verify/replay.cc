#include "authoring/replay/replay.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"
#include "services/runner/notes.h"

namespace bailiff::cli {
namespace {

constexpr char kReplayFooter[] =
    R"(Each command in the log is planned again under --policy, in the workspace that
the log names unless --workspace is given. Nothing is started.
Exit status: 0 if every verdict is the same, 1 if one is not or a line could not
be judged, 125 for an error.)";

std::string RenderChanges(const v1::ReplayReport& report) {
  std::string text;
  for (const v1::ReplayChange& change : report.changes()) {
    absl::StrAppendFormat(
        &text, "%-5s -> %-5s  %s\n  line %d%s%s: %s\n",
        v1::Verdict_Name(change.before()), v1::Verdict_Name(change.after()),
        EscapeForDisplay(Shortened(change.command(), 200)), change.line(),
        change.count() > 1 ? absl::StrCat(" and ", change.count() - 1, " more")
                           : "",
        change.altered() ? ", judged with its secrets masked" : "",
        EscapeForDisplay(change.message()));
  }
  absl::StrAppend(&text, report.replayed(), " replayed, ", report.changed(),
                  " judged differently");
  if (report.unjudged() > 0) {
    absl::StrAppend(&text, ", ", report.unjudged(), " could not be judged");
  }
  return text + "\n";
}

}  // namespace

absl::StatusOr<int> PolicyReplayCommand(Flags& flags) {
  flags.Describe("[OPTIONS] LOG", kReplayFooter);
  std::string name;
  flags.Positional("LOG", "An audit log, or - for stdin", name);
  RunnerFlags where(flags);
  bool json = false;
  flags.Switch("--json", "Print the report as JSON", json);
  RETURN_IF_ERROR(flags.Parse());

  ASSIGN_OR_RETURN(const Policy policy, where.LoadPolicy());
  Handle file;
  if (name != "-") {
    ASSIGN_OR_RETURN(const std::string path, PathFromUser(name));
    ASSIGN_OR_RETURN(file, OpenRegularFile(path));
  }
  ASSIGN_OR_RETURN(
      const v1::ReplayReport report,
      ReplayLog(file.valid() ? file.get() : kStdin, policy, Host::Current(),
                where.names_workspace() ? where.Options().workspace : ""));
  for (const std::string& problem : report.problems()) Say(problem);
  RETURN_IF_ERROR(json ? PrintJson(report) : Print(RenderChanges(report)));
  return report.changed() + report.unjudged() == 0 ? 0 : 1;
}

}  // namespace bailiff::cli
