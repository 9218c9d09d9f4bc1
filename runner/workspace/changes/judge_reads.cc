// What a command gets when it opens a watched file for reading.

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/sha256.h"
#include "policy/files/changes/tokens.h"
#include "runner/workspace/changes/change_judge.h"
#include "runner/workspace/changes/file_violation.h"
#include "runner/workspace/changes/publish.h"

namespace bailiff::workspace {

std::string ChangeJudge::AsShown(const std::string& path, const PathRole& role,
                                 const Content& content) {
  if (role.role == Role::kSteps) {
    const std::string note =
        records_.ledger().Recall(Ledger::Note::kSteps, path).value_or("");
    absl::string_view all = note;
    if (absl::ConsumePrefix(&all, content.Digest())) return std::string(all);
  }
  return rules().WithoutTokens(path, role, content).value_or(content.bytes);
}

ChangeJudge::Action ChangeJudge::ReadHidden(const Question& question,
                                            const PathRole& role, bool regular,
                                            internal::FileAnswer& answer) {
  const std::string& path = question.path();
  // "Permission denied" would crash the tools that load it. Git would store the
  // comments in its place.
  if (!regular || !role.name.hidden_by_default || role.top != path ||
      CallerIs("git")) {
    return Refuse(path, role, rules().OfAnyChange(role).why, false);
  }
  v1::Violation violation = RefusalOfFile(files_, path, role, "", false, "");
  violation.mutable_refusal()->set_message(
      StandInMessage(files_, violation.subject()));
  AddViolation(std::move(violation), violations_);
  if (question.masked()) return internal::FileAnswer::PROCEED;
  answer.set_content(kStandInText);
  answer.set_mode(0400);
  return internal::FileAnswer::GIVE;
}

ChangeJudge::Action ChangeJudge::Read(const Question& question,
                                      const std::string& content,
                                      internal::FileAnswer& answer) {
  const std::string& path = question.path();
  const bool regular = !content.empty();
  // The file that is open is the one to judge: the name may be another's by
  // now.
  std::optional<absl::StatusOr<Content>> opened;
  const auto read = [&]() -> const absl::StatusOr<Content>& {
    if (!opened) opened = ReadOpenFile(content);
    return *opened;
  };
  const ChangeRules judge = rules();
  const PathRole role =
      RoleOf(files_, *found_, path,
             {HasHead, [&](const std::string& at) {
                if (at != path)
                  return StatNoFollow(at).ok() && judge.IsShownAt(at);
                if (!regular) {
                  return StatNoFollow(at).value_or(FileInfo()).type ==
                             FileType::kDirectory &&
                         judge.IsShownAt(at);
                }
                return !question.masked() && read().ok() &&
                       IsShown(files_, records_.ledger(), at, *read());
              }});
  if (role.hidden()) return ReadHidden(question, role, regular, answer);
  if (!regular) return internal::FileAnswer::PROCEED;
  if (role.role == Role::kConfigLock && !IsOwnLock(path)) {
    return Refuse(path, role, "your own git is writing it", false);
  }
  if (!role.shown && role.role != Role::kSteps &&
      !judge.MayHoldTokens(path, role)) {
    return internal::FileAnswer::PROCEED;
  }
  if (!read().ok()) {
    const bool only_named_so =
        absl::IsResourceExhausted(read().status()) && !NeedsContent(path, role);
    return only_named_so ? internal::FileAnswer::PROCEED
                         : Fail(path, read().status());
  }
  std::string shown = AsShown(path, role, *read());
  if (shown == read()->bytes && !role.shown)
    return internal::FileAnswer::PROCEED;
  // A command gets a copy, or it could keep the file open until the user puts a
  // secret in it. These programs mind that, so there the user gets the copy.
  if (shown == read()->bytes && CallerIs("cp mv install") &&
      files_.Explain(std::string(DirName(path))).writable() &&
      Stat(content).value_or(FileInfo()).links == 1 &&
      StatNoFollow(path).value_or(FileInfo()).id ==
          Stat(content).value_or(FileInfo()).id &&
      Publish(path, *read(), fs::Overwrite::kYes).ok()) {
    return internal::FileAnswer::PROCEED;
  }
  answer.set_content(std::move(shown));
  answer.set_mode(read()->mode);
  return internal::FileAnswer::GIVE;
}

}  // namespace bailiff::workspace
