#include "services/runner/notes.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "bailiff/plan.h"
#include "base/utf8.h"

namespace bailiff {
namespace {

std::string RenderViolation(const v1::Violation& violation) {
  const v1::Refusal& refusal = violation.refusal();
  std::string text =
      absl::StrCat("blocked: ", EscapeForDisplay(refusal.message().empty()
                                                     ? violation.subject()
                                                     : refusal.message()));
  if (violation.count() > 1) {
    absl::StrAppend(&text, " (", violation.count(), " times)");
  }
  if (!violation.argv().empty()) {
    absl::StrAppend(
        &text, "\n  ",
        EscapeForDisplay(Shortened(absl::StrJoin(violation.argv(), " "), 200)));
  }
  if (!violation.parent().empty()) {
    absl::StrAppend(&text, "\n  tried by ",
                    EscapeForDisplay(violation.parent()));
  }
  if (!refusal.suggestion().empty()) {
    absl::StrAppend(
        &text, "\nTo allow it, add: ", EscapeForDisplay(refusal.suggestion()));
  }
  return text;
}

}  // namespace

std::vector<std::string> RenderHeld(const HeldReports& held) {
  std::vector<std::string> notes;
  for (const v1::Quarantined& file : held) {
    notes.push_back(EscapeForDisplay(absl::StrCat(
        "held the change to ", file.path(), ": ", file.explanation())));
  }
  if (!notes.empty()) {
    notes.back() +=
        "\nThe user can review it with: bailiff held list, show, accept or "
        "discard";
  }
  return notes;
}

std::vector<std::string> RenderNotes(const v1::RunResult& result) {
  std::vector<std::string> notes;
  const auto add = [&](const auto&... words) {
    notes.push_back(EscapeForDisplay(absl::StrCat(words...)));
  };
  for (const v1::Violation& violation : result.violations()) {
    if (!violation.routine()) notes.push_back(RenderViolation(violation));
  }
  for (std::string& note : RenderHeld(result.quarantined()))
    notes.push_back(std::move(note));
  if (!result.skipped_install_scripts().empty()) {
    add("skipped the install scripts of ",
        absl::StrJoin(result.skipped_install_scripts(), ", "),
        ". To run one, add: packages { install_scripts: \"",
        result.skipped_install_scripts(0), "\" }");
  }
  for (const v1::LimitReport& limit : result.limits()) {
    if (!limit.reached() || absl::StrContains(result.message(), limit.name())) {
      continue;
    }
    add("the command reached limits { ", limit.name(), ": ", limit.value(),
        " }");
  }
  for (const std::string& line : result.ended_processes()) {
    add("ended what the command left in the background: ",
        Shortened(line, 200));
  }
  if (!result.ended_processes().empty()) {
    notes.back() += "\nTo keep it running, start it as a job.";
  }
  for (const std::string& note : result.notes()) add(note);
  if (result.unread_stdin_bytes() > 0) {
    add("the command left ", result.unread_stdin_bytes(),
        " bytes of its input unread");
  }
  const bool refused = result.outcome() == v1::RunResult::REFUSED;
  if (refused && result.plan().has_refusal()) {
    notes.push_back(RenderRefusal(result.plan()));
  } else if (result.outcome() != v1::RunResult::EXITED ||
             !result.message().empty()) {
    add(refused ? "refused: " : "", OutcomeInWords(result));
  }
  return notes;
}

std::string OutcomeInWords(const v1::RunResult& result) {
  return result.message().empty()
             ? InWords(v1::RunResult::Outcome_Name(result.outcome()))
             : result.message();
}

std::string Shortened(std::string text, size_t longest) {
  if (text.size() <= longest) return text;
  text.resize(longest);
  text.resize(longest - UnfinishedUtf8Suffix(text));
  return text + "...";
}

std::string InWords(absl::string_view enum_name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(enum_name), {{"_", " "}});
}

}  // namespace bailiff
