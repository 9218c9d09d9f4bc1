#include "services/jobs/live/record_masker.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "policy/rules/advice.h"
#include "runner/redact/named_secrets.h"

namespace bailiff::jobs {
namespace {

// After its headline, a refusal may quote the argument at fault.
void KeepHeadline(std::string& message) {
  message = message.substr(0, message.find(": "));
}

// Shorter texts turn up inside other words by chance.
constexpr size_t kShortestPiece = 3;

// What a shell could pass on as words of their own.
void AddPieces(absl::string_view text, absl::string_view separators,
               std::vector<std::string>& pieces) {
  for (const absl::string_view piece :
       absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipEmpty())) {
    pieces.emplace_back(piece);
  }
}

// The text of a field of the rule that a refusal offers.
absl::string_view FieldIn(absl::string_view rule, absl::string_view name) {
  const std::string start = absl::StrCat(" ", name, ": \"");
  const size_t at = rule.find(start);
  if (at == rule.npos) return {};
  rule.remove_prefix(at + start.size());
  return rule.substr(0, rule.find('"'));
}

}  // namespace

RecordMasker::RecordMasker(const v1::RedactionPolicy& policy,
                           const internal::Launch& launch, bool has_input)
    : has_input_(has_input) {
  Variables given = VariablesOf(launch.environment());
  for (const auto& [name, value] : given) AddPieces(value, " \t\n", pieces_);
  for (const std::string& word : launch.argv()) {
    AddPieces(word, " \t\n=<>'\";|&()", pieces_);
  }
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

bool RecordMasker::MayStore(absl::string_view stored_command,
                            absl::string_view words, bool names_action) const {
  const std::string plain =
      absl::StrReplaceAll(words, {{R"(\\Q)", ""}, {R"(\\E)", ""}, {"^$", ""}});
  for (const absl::string_view word : WordsOf(plain)) {
    if (absl::StrContains(stored_command, word)) continue;
    const auto holds = [&](const std::string& piece) {
      return piece.size() < kShortestPiece
                 ? word == piece
                 : absl::StrContains(word, piece) &&
                       !absl::StrContains(stored_command, piece);
    };
    const bool action = names_action && std::ranges::all_of(word, [](char c) {
                          return absl::ascii_islower(c) || c == '-';
                        });
    // Input is not kept, so any word may have come from there.
    if ((has_input_ && !action) || std::ranges::any_of(pieces_, holds)) {
      return false;
    }
  }
  return true;
}

void RecordMasker::DropArguments(absl::string_view stored_command,
                                 v1::Violation& violation) const {
  v1::Refusal& refusal = *violation.mutable_refusal();
  const bool action = matching::TakesActions(BaseName(violation.subject()));
  // As in "git push is not allowed".
  std::string& message = *refusal.mutable_message();
  const size_t verb = std::min(message.find(" is not allowed"),
                               message.find(" needs approval"));
  if (const size_t word = message.find(' ') + 1;
      verb != std::string::npos && word < verb &&
      !MayStore(stored_command, message.substr(word, verb - word), action)) {
    message.replace(word, verb - word, "…");
  }
  const std::string& rule = refusal.suggestion();
  if (!MayStore(stored_command, FieldIn(rule, "subcommand"), action) ||
      !MayStore(stored_command, FieldIn(rule, "argv_match"), false) ||
      all_.Mask(rule) != rule) {
    refusal.clear_suggestion();
    message += ". Run it in the foreground to see the rule that would allow it";
  }
}

void DropWhatMayBeSecret(absl::string_view stored_command,
                         const std::optional<RecordMasker>& masker,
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
    if (masker) masker->DropArguments(stored_command, violation);
  }
}

}  // namespace bailiff::jobs
