#include "services/jobs/job_request.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "services/jobs/live/job_folder.h"

namespace bailiff::jobs {
namespace {

constexpr size_t kMaxNameBytes = 256;
constexpr size_t kMaxCommandBytes = 4096;
constexpr uint32_t kMaxTerminalCells = 65535;

// Whether the "=" at this place ends the name of a long option. Any other may
// end a variable's, since `env` takes a name of any spelling.
bool EndsLongOption(absl::string_view text, size_t equals) {
  size_t start = equals;
  while (start > 0 &&
         (absl::ascii_isalnum(text[start - 1]) || text[start - 1] == '-')) {
    --start;
  }
  return start > 0 && text[start - 1] == ' ' &&
         absl::StartsWith(text.substr(start), "--");
}

// The command, up to where it could begin to hold a variable's value or input.
std::string StorableCommand(const v1::RunRequest& run) {
  const std::string whole =
      run.argv().empty() ? run.command() : absl::StrJoin(run.argv(), " ");
  absl::string_view text = absl::string_view(whole).substr(0, kMaxCommandBytes);
  text = text.substr(0, text.find("<<"));
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '=' && !EndsLongOption(text, i)) {
      text = text.substr(0, i + 1);
    }
  }
  text.remove_suffix(UnfinishedUtf8Suffix(text));
  return ToValidUtf8(text) + (text.size() < whole.size() ? "…" : "");
}

absl::string_view ProgramName(const PlannedRun& run) {
  for (const v1::Step& step : run.plan.steps()) {
    if (step.kind() == v1::Step::PROGRAM && !step.words().empty() &&
        !step.words(0).dynamic()) {
      const absl::string_view word = BaseName(step.words(0).text());
      return kThisPlatform.has_drive_letters ? word.substr(word.rfind('\\') + 1)
                                             : word;
    }
  }
  return BaseName(run.launch->program());
}

}  // namespace

absl::Status CheckName(absl::string_view field, absl::string_view value) {
  if (value.size() <= kMaxNameBytes && IsValidUtf8(value)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      field, " must be UTF-8 text of at most ", kMaxNameBytes, " bytes"));
}

absl::StatusOr<v1::TerminalSize> CompleteSize(v1::TerminalSize size) {
  if (std::max(size.columns(), size.rows()) > kMaxTerminalCells) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a terminal has at most ", kMaxTerminalCells, " columns and rows"));
  }
  if (size.columns() == 0) size.set_columns(80);
  if (size.rows() == 0) size.set_rows(24);
  return size;
}

std::string RequestDigest(const v1::StartJobRequest& request,
                          const std::string& workspace) {
  // Stored digests are compared with new ones, so this form never changes.
  std::string text;
  const auto add = [&](char tag, absl::string_view value) {
    absl::StrAppend(&text, std::string(1, tag), value.size(), ":", value);
  };
  const v1::RunRequest& run = request.run();
  add('w', workspace);
  for (const std::string& argument : run.argv()) add('a', argument);
  add('c', run.command());
  add('s', run.shell());
  add('d', CleanPath(JoinPath(workspace, run.working_directory())));
  std::set<std::string> names;
  for (const auto& variable : run.set_env()) names.insert(variable.first);
  for (const std::string& name : names) add('e', name);
  names = {run.unset_env().begin(), run.unset_env().end()};
  for (const std::string& name : names) add('u', name);
  if (run.has_stdin_bytes()) add('i', "");
  if (request.has_terminal()) add('t', "");
  // An attached resident's name need not outlast its runner, and an id does.
  if (!run.resident().empty() && !run.attach_resident()) {
    add('r', run.resident());
  }
  if (run.merge_stderr()) add('m', "");
  return Sha256(text);
}

absl::StatusOr<v1::Job> DescribeJob(const v1::StartJobRequest& request,
                                    const PlannedRun& run,
                                    const std::string& workspace) {
  v1::Job job;
  job.set_id(RandomId());
  job.set_label(request.label().empty()
                    ? ToValidUtf8(ProgramName(run).substr(0, kMaxNameBytes))
                    : request.label());
  job.set_state(v1::Job::STARTING);
  job.set_stream_turns(0);
  job.set_detached(request.detached());
  if (request.has_terminal()) {
    ASSIGN_OR_RETURN(*job.mutable_terminal(), CompleteSize(request.terminal()));
  }
  job.set_resident(request.run().resident());
  job.set_request_id(request.request_id());
  job.set_command(StorableCommand(request.run()));
  job.set_workspace(ToValidUtf8(PathForUser(workspace)));
  job.set_created_us(absl::ToUnixMicros(absl::Now()));
  return job;
}

}  // namespace bailiff::jobs
