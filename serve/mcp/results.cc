#include "serve/mcp/results.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "bailiff/jobs.h"
#include "bailiff/plan.h"
#include "bailiff/v1/service.pb.h"
#include "base/json/print.h"
#include "base/utf8.h"
#include "runner/text/plain_text.h"
#include "serve/mcp/allowed.h"
#include "serve/mcp/excerpt.h"
#include "serve/mcp/file_results.h"
#include "services/runner/change_notes.h"
#include "services/runner/notes.h"

namespace bailiff::serve::mcp {
namespace {

constexpr char kPolicyIsTheUsers[] = "Only the user can change the policy.";
constexpr size_t kLeastLineBytes = 60;
constexpr size_t kLongestAllowedList = 160;
constexpr int kMostBlocksShown = 3;

std::string JoinLines(const std::vector<std::string>& parts) {
  std::string text;
  for (absl::string_view part : parts) {
    part = absl::StripTrailingAsciiWhitespace(part);
    if (!part.empty()) absl::StrAppend(&text, text.empty() ? "" : "\n", part);
  }
  return text;
}

// A long list would cost more than the call that gives it.
std::string IfShort(const std::string& allowed) {
  return allowed.size() <= kLongestAllowedList
             ? allowed
             : "system_info lists what is allowed.";
}

// Only where a refusal names the request's field, and not the policy's.
std::string WithLimitsAsInSchema(std::string refusal) {
  const auto& limits = *v1::Limits::descriptor();
  for (int i = 0; i < limits.field_count(); ++i) {
    for (const char* lead : {"the request's ", "deny   "}) {
      absl::StrReplaceAll(
          {{absl::StrCat(lead, limits.field(i)->name()),
            absl::StrCat(lead, "limits.", limits.field(i)->json_name())}},
          &refusal);
    }
  }
  return refusal;
}

// Without the allowed steps beside a refused one, nor all but the first blocks.
std::string BriefNotes(const v1::RunResult& whole) {
  constexpr size_t kLongestRefusal = 1200;
  v1::RunResult result = whole;
  result.clear_violations();
  int more = 0;
  for (const v1::Violation& violation : whole.violations()) {
    if (violation.routine()) continue;
    if (result.violations_size() == kMostBlocksShown) {
      ++more;
    } else {
      *result.add_violations() = violation;
    }
  }
  std::vector<std::string> notes = RenderNotes(result);
  if (result.outcome() == v1::RunResult::REFUSED && !notes.empty()) {
    std::vector<std::string> lines = absl::StrSplit(notes.back(), '\n');
    std::erase_if(lines, [](absl::string_view line) {
      return absl::StartsWith(line, "  allow  ") ||
             absl::StartsWith(
                 line.substr(std::min(line.find("─ "), line.size())),
                 "─ allow  ");
    });
    notes.back() =
        WithLimitsAsInSchema(Excerpt(JoinLines(lines), kLongestRefusal));
  }
  if (more > 0) {
    notes.insert(notes.begin() + kMostBlocksShown,
                 absl::StrCat("blocked: ", more, " more things"));
  }
  return JoinLines(notes);
}

bool WasBlocked(const v1::RunResult& result, v1::Violation::Kind kind) {
  return std::ranges::any_of(result.violations(), [&](const auto& violation) {
    return violation.kind() == kind && !violation.routine();
  });
}

std::string PortsInWords(
    const google::protobuf::RepeatedPtrField<v1::PortMapping>& ports) {
  return absl::StrJoin(ports, ", ", [](std::string* out, const auto& port) {
    absl::StrAppend(out, port.inside());
    if (port.host() != 0)
      absl::StrAppend(out, " (localhost:", port.host(), ")");
  });
}

std::string JobInOneLine(const v1::Job& job) {
  return absl::StrCat("Job ", job.id(), " (", EscapeForDisplay(job.label()),
                      "): ", InWords(v1::Job::State_Name(job.state())),
                      job.unresponsive() ? ", not answering" : "", ", after ",
                      job.elapsed_ms(), " ms.");
}

class Presenter {
 public:
  Presenter(const Policy& policy, size_t budget, absl::string_view workspace)
      : policy_(policy), budget_(budget), workspace_(workspace) {}

  template <typename First, typename... Rest>
  ToolResult ShowOneOf(const google::protobuf::Message& response) const {
    if (response.GetDescriptor() == First::descriptor()) {
      return Show(static_cast<const First&>(response));
    }
    if constexpr (sizeof...(Rest) > 0) return ShowOneOf<Rest...>(response);
    if (response.ByteSizeLong() == 0) {
      const bool is_list = response.GetDescriptor()->name().starts_with("List");
      return {is_list ? "There are none." : "Done."};
    }
    return {Excerpt(json::Print(response), budget_)};
  }

  ToolResult Show(const absl::Status& status) const {
    std::string text = Note(ToValidUtf8(status.message()));
    if (absl::IsPermissionDenied(status)) {
      text = JoinLines({text, IfShort(AllowedFiles(policy_))});
    }
    if (absl::StrContains(text, "outside the resident")) {
      text += ". For that, pass resident \"\".";
    }
    return {text, true};
  }

 private:
  std::string Note(absl::string_view text) const {
    return Excerpt(text, budget_ / 4);
  }

  std::string OtherPrograms(const v1::Plan& refused) const {
    if (policy_.settings().default_verdict() == v1::ALLOW) return "";
    const std::string subcommands = AllowedSubcommands(policy_, refused);
    return IfShort(subcommands.empty() ? AllowedPrograms(policy_)
                                       : subcommands);
  }

  // The file tools' paths do not follow a `cd`, so a model is kept aware of it.
  std::string Folder(const v1::Plan& plan) const {
    absl::string_view folder = plan.working_directory();
    if (workspace_.empty() || folder.empty() || folder == workspace_) return "";
    absl::ConsumePrefix(&folder, absl::StrCat(workspace_, "/"));
    return absl::StrCat(" (started in ", EscapeForDisplay(folder), ")");
  }

  // Empty if nothing was refused.
  std::string WhatIsAllowed(const v1::RunResult& result) const {
    const v1::Reason reason = result.reason();
    std::vector<std::string> parts;
    if (reason == v1::PATH_NOT_ALLOWED) {
      parts.push_back(IfShort(AllowedFiles(policy_)));
    } else if (reason == v1::NO_MATCHING_RULE || reason == v1::MATCHED_RULE ||
               WasBlocked(result, v1::Violation::PROGRAM)) {
      parts.push_back(OtherPrograms(result.plan()));
    } else if (result.outcome() == v1::RunResult::REFUSED) {
      // The plan shows that it needs approval, and not what came of that.
      if (reason != result.plan().refusal().reason() &&
          result.plan().has_refusal()) {
        parts.push_back(EscapeForDisplay(result.message()));
      }
      parts.emplace_back("system_info lists what is allowed.");
    }
    if (WasBlocked(result, v1::Violation::NETWORK)) {
      parts.push_back(IfShort(AllowedHosts(policy_)));
    }
    if (!parts.empty()) parts.emplace_back(kPolicyIsTheUsers);
    return Note(JoinLines(parts));
  }

  ToolResult Ending(const v1::RunResult& result) const {
    const bool exited = result.outcome() == v1::RunResult::EXITED;
    const std::string allowed = WhatIsAllowed(result);
    return {JoinLines({exited ? absl::StrCat("Exit status ", result.exit_code(),
                                             Folder(result.plan()))
                              : "",
                       Note(BriefNotes(result)), allowed}),
            !exited || (result.exit_code() != 0 && !allowed.empty())};
  }

  ToolResult Show(const v1::RunResult& result) const {
    ToolResult shown = Ending(result);
    if (result.outcome() == v1::RunResult::TIMED_OUT) {
      absl::StrAppend(
          &shown.text,
          "\nIt timed out, and was killed. Raise limits.timeoutMs (to at "
          "most ",
          policy_.settings().limits().max_timeout_ms(), ") or use start_job.");
    }
    if (!result.running_processes().empty()) {
      absl::StrAppend(
          &shown.text, "\nLeft running, with its further output dropped: ",
          EscapeForDisplay(
              Shortened(absl::StrJoin(result.running_processes(), "; "), 200)));
    }
    // Stderr has been merged into it.
    const std::string output =
        ExcerptOutput(result.standard_output(), result.output_id(), budget_);
    if (!output.empty()) absl::StrAppend(&shown.text, "\n[output]\n", output);
    return shown;
  }

  ToolResult Show(const v1::Plan& plan) const {
    return {JoinLines({Excerpt(RenderPlan(plan), budget_),
                       plan.verdict() == v1::DENY ? OtherPrograms(plan) : ""})};
  }

  ToolResult Show(v1::SystemInfoResponse info) const {
    // These are of `bailiff serve`.
    info.clear_methods();
    info.clear_server_limits();
    return {
        JoinLines({json::Print(info), Note(AllowedPrograms(policy_)),
                   Note(AllowedFiles(policy_)), Note(AllowedHosts(policy_))})};
  }

  std::string Describe(const v1::Job& job) const {
    std::vector<std::string> lines = {
        JobInOneLine(job),
        absl::StrCat("Output: ", job.stdout_bytes(), " bytes on stdout, ",
                     job.stderr_bytes(), " on stderr.")};
    const auto add = [&](absl::string_view lead, const std::string& text) {
      if (!text.empty()) lines.push_back(absl::StrCat(lead, Note(text)));
    };
    add("Last line: ", job.last_line());
    add("Published ports: ", PortsInWords(job.published_ports()));
    add("Listening on: ", PortsInWords(job.listening_ports()));
    add("", JoinLines(RenderHeld(job.quarantined())));
    if (job.has_result()) lines.push_back(Ending(job.result()).text);
    return JoinLines(lines);
  }

  std::string JobEnd(const v1::Job& job) const {
    return absl::StrCat("[The job has ended. ",
                        job.has_result() ? Ending(job.result()).text
                                         : "Its outcome is unknown.",
                        "]");
  }

  ToolResult Show(const v1::StartJobResponse& response) const {
    if (response.has_refusal()) return Show(response.refusal());
    const v1::Job& job = response.job();
    if (response.has_interaction() && job.pid() != 0) {
      return {
          JoinLines({JobInOneLine(job), Show(response.interaction()).text})};
    }
    return {JoinLines({response.reused() ? "This job was started before." : "",
                       Describe(job)}),
            job.has_result() && job.pid() == 0};
  }

  // For the answers that hold a job and nothing else.
  template <typename Response>
  ToolResult Show(const Response& response) const {
    return {Describe(response.job())};
  }

  ToolResult Show(const v1::WaitJobResponse& response) const {
    return {JoinLines(
        {response.timed_out() ? "The wait timed out. The job goes on." : "",
         Describe(response.job())})};
  }

  static std::string WhereReady(const v1::WaitForPortResponse& response) {
    const v1::PortMapping& port = response.port();
    if (response.job().resident().empty() || port.host() == port.inside()) {
      return absl::StrCat("Ready at localhost:", port.host(), ".");
    }
    return absl::StrCat(
        "Ready at localhost:",
        port.host() == 0
            ? ""
            : absl::StrCat(port.host(), " for the user, and at localhost:"),
        port.inside(), " for commands.");
  }

  ToolResult Show(const v1::InteractResponse& response) const {
    const v1::TerminalView& view = response.view();
    std::vector<std::string> lines = {
        view.cut() ? "[read_output has the earlier lines.]" : "",
        view.text().empty() && !view.screen() ? "[Nothing new.]"
                                              : Excerpt(view.text(), budget_)};
    if (view.screen()) {
      lines.push_back(
          absl::StrCat("[That is the whole screen",
                       view.cursor_row() == 0
                           ? ""
                           : absl::StrCat(". Cursor: row ", view.cursor_row(),
                                          ", column ", view.cursor_column()),
                       ".]"));
    }
    if (!view.highlighted().empty()) {
      lines.push_back(Note(absl::StrCat(
          "[Highlighted: ", absl::StrJoin(view.highlighted(), " | "), "]")));
    }
    if (IsFinal(response.job().state())) {
      lines.push_back(JobEnd(response.job()));
    } else if (response.cause() == v1::InteractResponse::TIMED_OUT) {
      lines.emplace_back("[The wait timed out. The job goes on.]");
    }
    return {JoinLines(lines)};
  }

  ToolResult Show(const v1::WaitForPortResponse& response) const {
    const std::string news = response.ready() ? WhereReady(response)
                             : response.timed_out()
                                 ? "The wait timed out. The job goes on."
                                 : "The job ended without listening there.";
    return {JoinLines({news, Describe(response.job())}), !response.ready()};
  }

  ToolResult Page(const std::vector<std::string>& lines,
                  absl::string_view if_empty, absl::string_view argument,
                  const std::string& token) const {
    return {JoinLines(
        {lines.empty() ? std::string(if_empty)
                       : Excerpt(absl::StrJoin(lines, "\n"), budget_),
         token.empty() ? ""
                       : absl::StrCat("[There is more: pass ", argument, " \"",
                                      token, "\".]")})};
  }

  ToolResult Show(const v1::ListJobsResponse& response) const {
    std::vector<std::string> lines;
    for (const v1::Job& job : response.jobs()) {
      lines.push_back(JobInOneLine(job));
      if (job.last_line().empty()) continue;
      absl::StrAppend(&lines.back(), " Last line: ",
                      Shortened(job.last_line(), kLeastLineBytes));
    }
    return Page(lines, "No jobs.", "cursor", response.next_cursor());
  }

  static std::string StreamPosition(uint64_t next_offset, bool complete) {
    return complete ? "[That is the end of the output.]"
                    : absl::StrCat("[Read on from offset ", next_offset, ".]");
  }

  // As `grep -b` gives them.
  static std::string FoundLines(const v1::ReadOutputResponse& response) {
    std::string text;
    for (const v1::OutputLine& line : response.lines()) {
      absl::StrAppend(&text, line.offset(), line.matches() ? ": " : "- ",
                      line.text(), "\n");
    }
    return text.empty() ? "" : "[Each line follows its offset.]\n" + text;
  }

  ToolResult Show(const v1::ReadOutputResponse& response) const {
    absl::string_view text = response.text();
    uint64_t next = response.next_offset();
    const bool full = next < response.total_bytes();
    // A full page ends with a whole line.
    if (const size_t end = response.data().rfind('\n');
        full && end != text.npos && end >= response.data().size() / 2 &&
        response.data().find_first_of("\r\x1b", end) == text.npos &&
        absl::StrContains(text, '\n')) {
      text = text.substr(0, text.rfind('\n'));
      next = response.offset() + end + 1;
    }
    const std::string found = FoundLines(response);
    // Text can be longer than its bytes, and a page's last match has context.
    const std::string page =
        Excerpt(found.empty() ? text : absl::string_view(found), 2 * budget_);
    const bool searched = response.data().empty() && next > response.offset();
    return {JoinLines(
        {!page.empty() ? page
         : searched    ? "[No line matches.]"
                       : "[Nothing new.]",
         response.unordered() ? "[All of stdout comes before stderr here.]"
                              : "",
         response.has_job() ? JobEnd(response.job())
         : full ? absl::StrCat("[Read on from offset ", next, ", of ",
                               response.total_bytes(), ".]")
                : StreamPosition(next, response.complete())})};
  }

  ToolResult Show(const v1::TailResponse& response) const {
    return {JoinLines(
        {Excerpt(absl::StrJoin(response.lines(), "\n"), budget_),
         StreamPosition(response.next_offset(), response.complete())})};
  }

  ToolResult Show(const v1::ListHistoryResponse& history) const {
    if (history.total() == 0) return {"Nothing has been changed yet."};
    return {absl::StrCat(Excerpt(RenderHistory(history), budget_), "[",
                         history.checkpoints_size(), " of ", history.total(),
                         " checkpoints.]")};
  }

  ToolResult Show(const v1::Checkpoint& page) const {
    std::string text = RenderCheckpoint(page);
    for (const v1::StagedChange& change : page.changes()) {
      if (change.summed_under().empty()) text += RenderChange(change);
    }
    return {JoinLines({Excerpt(text + RenderSums(page.sums()), budget_),
                       std::cmp_less(page.changes_size(), page.change_count())
                           ? absl::StrCat("[", page.changes_size(), " of ",
                                          page.change_count(),
                                          " changes. Pass offset for others.]")
                           : ""})};
  }

  ToolResult Show(const v1::UndoResponse& response) const {
    const bool stopped = !response.done() && response.conflict_count() > 0;
    return {JoinLines({Excerpt(JoinLines(RenderTurn(response)), budget_),
                       stopped ? "Nothing was changed. skipConflicts leaves "
                                 "those as they are and does the rest."
                               : ""}),
            stopped};
  }

  const Policy& policy_;
  const size_t budget_;
  const absl::string_view workspace_;
};

}  // namespace

ToolResult Present(const Answer& answer, const Policy& policy, size_t budget,
                   absl::string_view workspace) {
  const Presenter presenter(policy, budget, workspace);
  if (!answer.ok()) return presenter.Show(answer.status());
  if (auto shown = PresentFiles(**answer, budget)) return *std::move(shown);
  return presenter.ShowOneOf<
      v1::RunResult, v1::Plan, v1::SystemInfoResponse, v1::StartJobResponse,
      v1::GetJobResponse, v1::StopJobResponse, v1::CloseTerminalResponse,
      v1::WaitJobResponse, v1::WaitForPortResponse, v1::ListJobsResponse,
      v1::InteractResponse, v1::ReadOutputResponse, v1::TailResponse,
      v1::ListHistoryResponse, v1::Checkpoint, v1::UndoResponse>(**answer);
}

}  // namespace bailiff::serve::mcp
