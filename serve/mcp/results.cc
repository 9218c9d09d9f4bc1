#include "serve/mcp/results.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

std::string JoinLines(const std::vector<std::string>& parts) {
  std::string text;
  for (absl::string_view part : parts) {
    part = absl::StripTrailingAsciiWhitespace(part);
    if (!part.empty()) absl::StrAppend(&text, text.empty() ? "" : "\n", part);
  }
  return text;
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
  Presenter(const Policy& policy, size_t budget)
      : policy_(policy), budget_(budget) {}

  template <typename First, typename... Rest>
  ToolResult ShowOneOf(const google::protobuf::Message& response) const {
    if (response.GetDescriptor() == First::descriptor()) {
      return Show(static_cast<const First&>(response));
    }
    if constexpr (sizeof...(Rest) > 0) return ShowOneOf<Rest...>(response);
    if (response.ByteSizeLong() == 0) return {"Done."};
    return {Excerpt(json::Print(response), budget_)};
  }

  ToolResult Show(const absl::Status& status) const {
    std::string text = Note(ToValidUtf8(status.message()));
    if (absl::IsPermissionDenied(status)) {
      text = JoinLines({text, Note(AllowedFiles(policy_))});
    }
    return {text, true};
  }

 private:
  std::string Note(absl::string_view text) const {
    return Excerpt(text, budget_ / 4);
  }

  // Empty if nothing was refused.
  std::string WhatIsAllowed(const v1::RunResult& result) const {
    const v1::Reason reason = result.reason();
    std::vector<std::string> parts;
    if (reason == v1::PATH_NOT_ALLOWED) {
      parts.push_back(AllowedFiles(policy_));
    } else if (reason == v1::NO_MATCHING_RULE || reason == v1::MATCHED_RULE ||
               WasBlocked(result, v1::Violation::PROGRAM)) {
      parts.push_back(AllowedPrograms(policy_, result.plan()));
    } else if (result.outcome() == v1::RunResult::REFUSED) {
      // The plan shows that it needs approval, and not what came of that.
      if (reason != result.plan().refusal().reason() &&
          result.plan().has_refusal()) {
        parts.push_back(EscapeForDisplay(result.message()));
      }
      parts.emplace_back("system_info lists what is allowed.");
    }
    if (WasBlocked(result, v1::Violation::NETWORK)) {
      parts.push_back(AllowedHosts(policy_));
    }
    if (!parts.empty()) parts.emplace_back(kPolicyIsTheUsers);
    return Note(JoinLines(parts));
  }

  ToolResult Ending(const v1::RunResult& result) const {
    const bool exited = result.outcome() == v1::RunResult::EXITED;
    const std::string allowed = WhatIsAllowed(result);
    return {JoinLines(
                {exited ? absl::StrCat("Exit status ", result.exit_code()) : "",
                 Note(JoinLines(RenderNotes(result))), allowed}),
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
    const PlainOutput out(result.standard_output());
    const PlainOutput err(result.standard_error());
    // Each is sure of half, and gets what the other leaves.
    const auto share = [&](const PlainOutput& other) {
      return budget_ - std::min(other.size(), budget_ / 2);
    };
    if (out.size() > 0) {
      absl::StrAppend(&shown.text, "\n[stdout]\n", out.Within(share(err)));
    }
    if (err.size() > 0) {
      absl::StrAppend(&shown.text, "\n[stderr]\n", err.Within(share(out)));
    }
    return shown;
  }

  ToolResult Show(const v1::Plan& plan) const {
    return {JoinLines({Excerpt(RenderPlan(plan), budget_),
                       plan.verdict() == v1::DENY
                           ? Note(AllowedPrograms(policy_, plan))
                           : ""})};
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

  ToolResult Show(const v1::StartJobResponse& response) const {
    if (response.has_refusal()) return Show(response.refusal());
    const v1::Job& job = response.job();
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

  ToolResult Show(const v1::WaitForPortResponse& response) const {
    const std::string news =
        response.ready()
            ? absl::StrCat("Ready at localhost:", response.port().host(), ".")
        : response.timed_out() ? "The wait timed out. The job goes on."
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
    return complete ? "[The job has ended, and this is the end of the stream.]"
                    : absl::StrCat("[Read on from offset ", next_offset, ".]");
  }

  ToolResult Show(const v1::ReadOutputResponse& response) const {
    return {JoinLines(
        {Excerpt(response.text(), budget_),
         StreamPosition(response.next_offset(), response.complete())})};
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
};

}  // namespace

ToolResult Present(const Answer& answer, const Policy& policy, size_t budget) {
  const Presenter presenter(policy, budget);
  if (!answer.ok()) return presenter.Show(answer.status());
  if (auto shown = PresentFiles(**answer, budget)) return *std::move(shown);
  return presenter.ShowOneOf<
      v1::RunResult, v1::Plan, v1::SystemInfoResponse, v1::StartJobResponse,
      v1::GetJobResponse, v1::StopJobResponse, v1::CloseTerminalResponse,
      v1::WaitJobResponse, v1::WaitForPortResponse, v1::ListJobsResponse,
      v1::ReadOutputResponse, v1::TailResponse, v1::ListHistoryResponse,
      v1::Checkpoint, v1::UndoResponse>(**answer);
}

}  // namespace bailiff::serve::mcp
