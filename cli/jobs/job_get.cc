// job get and job list.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "cli/console/units.h"
#include "cli/jobs/job_flags.h"
#include "cli/report.h"
#include "cli/subcommands.h"
#include "services/runner/notes.h"

namespace bailiff::cli {
namespace {

std::string StateOf(const v1::Job& job) {
  return absl::StrCat(v1::Job::State_Name(job.state()),
                      job.unresponsive() ? " (not answering)" : "");
}

std::string Moment(int64_t microseconds) {
  if (microseconds == 0) return "";
  return absl::FormatTime("%Y-%m-%d %H:%M:%S %z",
                          absl::FromUnixMicros(microseconds),
                          absl::LocalTimeZone());
}

std::string Ports(
    const google::protobuf::RepeatedPtrField<v1::PortMapping>& ports) {
  return absl::StrJoin(
      ports, ", ", [](std::string* out, const v1::PortMapping& port) {
        absl::StrAppend(out, port.inside(),
                        port.host() == 0
                            ? " (not published)"
                            : absl::StrCat(" at localhost:", port.host()));
      });
}

std::string Ending(const v1::Job& job) {
  if (!job.has_result()) return "";
  return job.result().outcome() == v1::RunResult::EXITED
             ? absl::StrCat("exited with ", job.result().exit_code())
             : OutcomeInWords(job.result());
}

std::string RenderJob(const v1::Job& job) {
  std::vector<std::pair<absl::string_view, std::string>> rows = {
      {"id", job.id()},
      {"label", job.label()},
      {"state", StateOf(job)},
      {"result", Ending(job)},
      {"command", job.command()},
      {"workspace", job.workspace()},
      {"request id", job.request_id()},
      {"terminal", job.has_terminal() ? absl::StrCat(job.terminal().columns(),
                                                     "x", job.terminal().rows())
                                      : ""},
      {"pid", job.pid() == 0 ? "" : absl::StrCat(job.pid())},
      {"started", Moment(job.started_us())},
      {"ended", Moment(job.ended_us())},
      {"elapsed", FormatMilliseconds(job.elapsed_ms())},
      {"published", Ports(job.published_ports())},
      {"listening", Ports(job.listening_ports())},
      {"output", absl::StrCat(job.stdout_bytes(), " bytes of stdout, ",
                              job.stderr_bytes(), " of stderr")},
      {"last line", job.last_line()},
  };
  for (const v1::Violation& one : job.result().violations()) {
    if (!one.routine()) rows.emplace_back("blocked", one.refusal().message());
  }
  for (const v1::Quarantined& file : HeldOf(job)) {
    rows.emplace_back("held",
                      absl::StrCat(file.path(), ": ", file.explanation()));
  }
  std::string text;
  for (const auto& [name, value] : rows) {
    if (value.empty()) continue;
    absl::StrAppendFormat(&text, "%-11s %s\n", absl::StrCat(name, ":"),
                          EscapeForDisplay(value));
  }
  return text;
}

size_t CharacterCount(absl::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

std::string RenderJobList(const v1::ListJobsResponse& list) {
  using Row = std::array<std::string, 5>;
  std::vector<Row> rows = {{"ID", "LABEL", "STATE", "ELAPSED", "LAST LINE"}};
  for (const v1::Job& job : list.jobs()) {
    rows.push_back({job.id(), EscapeForDisplay(Shortened(job.label(), 32)),
                    StateOf(job), FormatMilliseconds(job.elapsed_ms()),
                    EscapeForDisplay(Shortened(job.last_line(), 60))});
  }
  std::array<size_t, 5> widths = {};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], CharacterCount(row[i]));
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppend(&text, row[i],
                      std::string(widths[i] - CharacterCount(row[i]) + 2, ' '));
    }
    absl::StripTrailingAsciiWhitespace(&text);
    text += '\n';
  }
  return text;
}

void SayTotals(const v1::ListJobsResponse& list) {
  const std::string totals = absl::StrJoin(
      list.totals(), ", ", [](std::string* out, const v1::JobTotal& total) {
        absl::StrAppend(out, total.count(), " ",
                        InWords(v1::Job::State_Name(total.state())));
      });
  Say(totals.empty() ? "there are no jobs" : absl::StrCat("in all: ", totals));
  if (!list.next_cursor().empty()) {
    Say(absl::StrCat("for the next page, add: --cursor ", list.next_cursor()));
  }
}

}  // namespace

absl::StatusOr<int> JobGetCommand(Flags& flags) {
  JobFlags job(flags);
  bool json = false;
  flags.Switch("--json", "Print the job as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const v1::GetJobResponse response,
                   job.jobs().GetJob(job.NewRequest<v1::GetJobRequest>()));
  RETURN_IF_ERROR(json ? PrintJson(response.job())
                       : Print(RenderJob(response.job())));
  return 0;
}

absl::StatusOr<int> JobListCommand(Flags& flags) {
  OwnerFlag owner(flags);
  v1::ListJobsRequest request;
  bool live = false;
  bool json = false;
  std::optional<uint64_t> limit;
  flags.Switch("--live", "Only the jobs that have not ended", live);
  flags.Number({"--limit", "N", "Jobs on a page (default: 200, at most 1000)"},
               ParseShortNumber, limit);
  flags.Text({"--cursor", "CURSOR", "Where the last page ended"},
             *request.mutable_cursor());
  flags.Switch("--json", "Print the page as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  request.set_live_only(live);
  request.set_page_size(limit.value_or(200));
  ASSIGN_OR_RETURN(const v1::ListJobsResponse list,
                   owner.jobs().ListJobs(request));
  RETURN_IF_ERROR(json ? PrintJson(list) : Print(RenderJobList(list)));
  if (!json) SayTotals(list);
  return 0;
}

}  // namespace bailiff::cli
