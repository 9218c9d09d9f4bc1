#include "serve/mcp/results.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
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

std::string FileInOneLine(const v1::FileEntry& entry) {
  const std::string path = EscapeForDisplay(entry.path());
  if (entry.has_error()) {
    return absl::StrCat(path, " [", EscapeForDisplay(entry.error().message()),
                        "]");
  }
  switch (entry.type()) {
    case v1::FileEntry::DIRECTORY:
      return path + "/";
    case v1::FileEntry::SYMLINK:
      return absl::StrCat(path, " -> ", EscapeForDisplay(entry.link_target()));
    case v1::FileEntry::FILE:
      return absl::StrCat(path, " (", entry.size(), " bytes)");
    default:
      return path + " (special)";
  }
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

  // A file is given exactly, since an edit has to quote it.
  ToolResult Show(const v1::ReadFileResponse& response) const {
    std::string text = response.text();
    const bool binary = absl::StrContains(response.data(), '\0');
    if (response.has_data() && !binary) {
      text =
          ToValidUtf8(response.data()) +
          "\n[This is not valid UTF-8. Each invalid byte is shown as \uFFFD.]";
    } else if (binary) {
      constexpr size_t kShownBytes = 768;
      text = absl::StrCat(
          "[This is not text. In base64, it starts: ",
          absl::Base64Escape(response.data().substr(0, kShownBytes)), "]");
    }
    absl::StrAppend(&text, "\n[The file has ", response.file().size(),
                    " bytes");
    if (!response.sha256().empty()) {
      absl::StrAppend(&text, ", with sha256 ", response.sha256());
    }
    if (response.has_next_offset()) {
      absl::StrAppend(&text, ". Read on from offset ", response.next_offset());
    }
    if (response.has_next_offset() && response.next_line() != 0) {
      absl::StrAppend(&text, ", in line ", response.next_line());
    }
    return {text + ".]"};
  }

  ToolResult Show(const v1::ListResponse& response) const {
    std::vector<std::string> lines;
    for (const v1::FileEntry& entry : response.entries()) {
      lines.push_back(FileInOneLine(entry));
    }
    return Page(lines, "The folder is empty.", "pageToken",
                response.next_page_token());
  }

  ToolResult Show(const v1::SearchPage& page) const {
    std::vector<std::string> lines;
    const size_t share = budget_ / (page.matches_size() + 1);
    for (const v1::SearchMatch& match : page.matches()) {
      lines.push_back(EscapeForDisplay(match.path()));
      if (match.line() == 0) continue;
      absl::StrAppend(&lines.back(), ":", match.line(), ": ");
      // Each gets its share: the next page would not bring back one left out.
      const size_t taken = std::min(share, lines.back().size() + sizeof "...");
      lines.back() += Shortened(PlainText("", match.text(), true),
                                std::max(share - taken, kLeastLineBytes));
    }
    if (lines.empty()) lines.emplace_back("No matches on this page.");
    for (const v1::FileError& error : page.errors()) {
      lines.push_back(EscapeForDisplay(absl::StrCat(
          "[Not searched: ", error.path(), ": ", error.message(), "]")));
    }
    for (const v1::SearchExclusion& left : page.excluded()) {
      lines.push_back(absl::StrCat(
          "[Left out: ", EscapeForDisplay(left.path()), ": ",
          InWords(v1::SearchExclusion::Why_Name(left.why())), "]"));
    }
    if (page.state() > v1::SearchPage::FINISHED) {
      lines.push_back(absl::StrCat(
          "[The search was ", InWords(v1::SearchPage::State_Name(page.state())),
          ".]"));
    }
    return Page(lines, "",
                absl::StrCat("read_search the searchId \"", page.search_id(),
                             "\" and pageToken"),
                page.next_page_token());
  }

  const Policy& policy_;
  const size_t budget_;
};

}  // namespace

ToolResult Present(const Answer& answer, const Policy& policy, size_t budget) {
  const Presenter presenter(policy, budget);
  if (!answer.ok()) return presenter.Show(answer.status());
  return presenter.ShowOneOf<
      v1::RunResult, v1::Plan, v1::SystemInfoResponse, v1::StartJobResponse,
      v1::GetJobResponse, v1::StopJobResponse, v1::CloseTerminalResponse,
      v1::WaitJobResponse, v1::WaitForPortResponse, v1::ListJobsResponse,
      v1::ReadOutputResponse, v1::TailResponse, v1::ReadFileResponse,
      v1::ListResponse, v1::SearchPage>(**answer);
}

}  // namespace bailiff::serve::mcp
