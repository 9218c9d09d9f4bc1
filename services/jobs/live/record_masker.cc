#include "services/jobs/live/record_masker.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/utf8.h"
#include "runner/redact/named_secrets.h"

namespace bailiff::jobs {
namespace {

// After its headline, a refusal may quote the argument at fault.
void KeepHeadline(std::string& message) {
  message = message.substr(0, message.find(": "));
}

void HideUnlessStored(absl::string_view stored_command, size_t begin,
                      size_t end, std::string& text) {
  if (!absl::StrContains(stored_command, text.substr(begin, end - begin))) {
    text.replace(begin, end - begin, "…");
  }
}

// As in "git push is not allowed", and in the rule that would allow that.
void HideSubcommand(absl::string_view stored_command, v1::Refusal& refusal) {
  std::string& message = *refusal.mutable_message();
  const size_t verb = std::min(message.find(" is not allowed"),
                               message.find(" needs approval"));
  if (const size_t space = message.find(' ');
      verb != std::string::npos && space < verb) {
    HideUnlessStored(stored_command, space + 1, verb, message);
  }
  constexpr absl::string_view kField = " subcommand: \"";
  std::string& rule = *refusal.mutable_suggestion();
  if (const size_t field = absl::string_view(rule).find(kField);
      field != absl::string_view::npos) {
    const size_t value = field + kField.size();
    HideUnlessStored(stored_command, value, rule.find('"', value), rule);
  }
}

}  // namespace

RecordMasker::RecordMasker(const v1::RedactionPolicy& policy,
                           const internal::Launch& launch) {
  Variables given = VariablesOf(launch.environment());
  for (std::string& value :
       FindNamedSecrets(absl::StrJoin(launch.argv(), " "))) {
    given[absl::StrCat("SECRET=", given.size())] = std::move(value);
  }
  v1::RedactionPolicy strictest = Redactor::Strictest(policy);
  all_ = {strictest, given};
  // Looking for shapes in all of the output would slow every job.
  strictest.set_known_shapes(false);
  if (const Redactor values(strictest, given); values.active()) {
    streams_.assign(2, StreamRedactor(values));
  }
}

void RecordMasker::AddOutput(absl::string_view bytes, bool from_stderr) {
  latest_.Add(
      streams_.empty() ? bytes : streams_[from_stderr ? 1 : 0].Add(bytes),
      from_stderr);
}

void RecordMasker::EndOutput() {
  for (size_t i = 0; i < streams_.size(); ++i) {
    latest_.Add(streams_[i].Finish(), i == 1);
  }
}

std::string RecordMasker::LastLine() const {
  return ToValidUtf8(all_.Mask(latest_.line()));
}

void DropWhatMayBeSecret(absl::string_view stored_command,
                         v1::RunResult& result) {
  result.clear_plan();
  for (std::string& line : *result.mutable_ended_processes()) {
    line.resize(std::min(line.size(), line.find(' ')));
  }
  result.clear_standard_output();
  result.clear_standard_error();
  for (v1::Violation& violation : *result.mutable_violations()) {
    violation.clear_argv();
    if (violation.kind() != v1::Violation::PROGRAM) continue;
    v1::Refusal& refusal = *violation.mutable_refusal();
    // The rest of that one is the policy's own text.
    if (refusal.reason() != v1::MATCHED_RULE) {
      KeepHeadline(*refusal.mutable_message());
    }
    HideSubcommand(stored_command, refusal);
  }
}

}  // namespace bailiff::jobs
