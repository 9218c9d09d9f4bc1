// What becomes of the watched names that a command makes, moves and removes.

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/path.h"
#include "runner/workspace/changes/change_judge.h"
#include "runner/workspace/changes/file_violation.h"
#include "runner/workspace/changes/index_marks.h"
#include "runner/workspace/changes/publish.h"

namespace bailiff::workspace {
namespace {

using internal::FileAnswer;

// No git keeps its config locked for longer.
constexpr absl::Duration kStaleLock = absl::Seconds(10);

std::optional<FileType> TypeOf(const std::string& path) {
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  if (absl::IsNotFound(info.status())) return std::nullopt;
  return info.value_or(FileInfo()).type;
}

}  // namespace

bool ChangeJudge::IsTaken(const std::string& path) const {
  return TypeOf(path) && !pending_.contains(path) &&
         !placeholders_.contains(path);
}

ChangeJudge::Action ChangeJudge::Make(const Question& question) {
  const std::string& path = question.path();
  if (IsTaken(path)) return FileAnswer::FAIL_EXISTS;
  const PathRole role = rules().RoleAt(path);
  if (const auto refusal = RefuseAnyChange(path, role)) return *refusal;
  if (question.kind() == Question::MAKE_FOLDER) {
    // `python -m venv .env` has yet to show what it is.
    if (role.shown) {
      records_.ledger().Suppose(Ledger::Note::kMade, path,
                                Content{.type = FileType::kDirectory}.Digest());
    }
    return FileAnswer::PROCEED;
  }
  if (question.kind() == Question::MAKE_NODE) {
    return role.role == Role::kOrdinary && !role.shown
               ? FileAnswer::PROCEED
               : Refuse(path, role,
                        "only a file that is opened and written can be judged");
  }
  if (const auto* beyond = found_->ReferenceBeneath(path, true)) {
    return Refuse(path, rules().RoleAt(beyond->first),
                  "a symlink there would lead your tools elsewhere");
  }
  if (rules().LeadsOutOfGitFolder(path, role, question.link_text())) {
    return Refuse(path, role, "a symlink there would lead git elsewhere");
  }
  Content link{question.link_text(), 0777, FileType::kSymlink};
  return NeedsContent(path, role) ? Put(path, std::move(link))
                                  : PrepareFor(path, role, link);
}

ChangeJudge::Action ChangeJudge::MoveFolder(const Question& question) {
  const std::string& to = question.path();
  const ChangeRules judge = rules();
  Regrouping there = Regroup(judge);
  Regrouping::Verdict obstacle =
      there.OfMove(question.from(), question.from_is_private(), to,
                   question.path_is_private());
  // Where a work tree's hooks are is relative to it.
  for (const std::string& hooks : BaseName(to) == ".git"
                                      ? found_->HooksPaths()
                                      : std::vector<std::string>()) {
    const std::string end =
        FollowTrail(ExpandGitPath(hooks, DirName(to), files_.home())).end;
    if (!obstacle && judge.RoleAt(end).role < Role::kHook)
      obstacle = there.OfNewReference(end);
  }
  if (obstacle) {
    Refuse(obstacle->path, obstacle->role, obstacle->why);
    return obstacle->arriving ? FileAnswer::FAIL_CROSSING : FileAnswer::REFUSE;
  }
  if (question.exchange() && there.touches_a_role())
    return FileAnswer::FAIL_CROSSING;
  const absl::Status prepared = there.Prepare();
  return prepared.ok() ? FileAnswer::PROCEED : Fail(to, prepared);
}

// Editors and `sed -i` write a file beside its place, and then rename it. In a
// protected folder that file is held, or still a draft.
ChangeJudge::Action ChangeJudge::MoveUnmade(const Question& question) {
  const std::string& to = question.path();
  if (question.exchange() || question.path_is_private())
    return FileAnswer::FAIL_MISSING;
  const bool in_the_way = question.exclusive() && IsTaken(to);
  for (auto& [number, draft] : drafts_) {
    if (draft.path != question.from()) continue;
    if (in_the_way) return FileAnswer::FAIL_EXISTS;
    if (const auto refusal = RefuseAnyChange(to, rules().RoleAt(to)))
      return *refusal;
    draft = {to, draft.caller};
    return FileAnswer::DONE;
  }
  const auto held = held_.find(question.from());
  if (held == held_.end()) return FileAnswer::FAIL_MISSING;
  if (in_the_way) return FileAnswer::FAIL_EXISTS;
  if (const auto refusal = RefuseAnyChange(to, rules().RoleAt(to)))
    return *refusal;
  if (!held->second.regular()) return FileAnswer::FAIL_CROSSING;
  const Action put = Put(to, held->second);
  if (put == FileAnswer::DONE && to != question.from())
    TakeHeld(question.from());
  return put;
}

// A file or a symlink may leave its place, and is to get a name.
ChangeJudge::Action ChangeJudge::Place(const Question& question,
                                       const PathRole& from_role,
                                       const std::string& content) {
  const std::string& to = question.path();
  const std::string& from = question.from();
  const PathRole role =
      question.path_is_private() ? PathRole() : rules().RoleAt(to);
  if (!question.path_is_private()) {
    if (const auto refusal = RefuseAnyChange(to, role)) return *refusal;
  }
  const std::optional<FileType> type =
      content.empty() ? TypeOf(from) : FileType::kRegular;
  if (const auto* beyond = found_->ReferenceBeneath(to, true);
      beyond != nullptr && type != FileType::kRegular) {
    return Refuse(to, rules().RoleAt(beyond->first),
                  "a symlink there would lead your tools elsewhere");
  }
  if (type == FileType::kSymlink && !question.path_is_private() &&
      rules().LeadsOutOfGitFolder(to, role, ReadLink(from).value_or("/"))) {
    return Refuse(to, role, "a symlink there would lead git elsewhere");
  }
  if (!from_role.shown &&
      (question.path_is_private() || !NeedsContent(to, role))) {
    if (BaseName(to) == "index") MarkIndex(question);
    return PrepareFor(to, role, {});
  }
  // The command may still have the original open, so a copy is judged and used.
  if (question.exchange() || question.path_is_private()) {
    return FileAnswer::FAIL_CROSSING;
  }
  if (TypeOf(to) == FileType::kDirectory) return FileAnswer::REFUSE;
  absl::StatusOr<std::optional<Content>> moved = ReadContent(from);
  if (!content.empty()) moved = ReadOpenFile(content);
  if (!moved.ok()) return Fail(from, moved.status());
  if (!*moved) return FileAnswer::FAIL_MISSING;
  if (from_role.shown && !IsShown(files_, records_.ledger(), from, **moved)) {
    return FileAnswer::REFUSE;
  }
  const Action put = Put(to, **std::move(moved));
  if (put != FileAnswer::DONE || question.kind() == Question::LINK) return put;
  for (auto& [number, draft] : drafts_) {
    if (draft.path == from) draft.path = to;
  }
  const absl::Status removed = Unpublish(from);
  return removed.ok() ? put : Fail(from, removed);
}

ChangeJudge::Action ChangeJudge::MoveOrLink(const Question& question,
                                            const std::string& content) {
  const std::string& from = question.from();
  const std::string& to = question.path();
  const bool links = question.kind() == Question::LINK;
  const bool unmade = !links && (pending_.contains(from) || !TypeOf(from));
  if (question.exclusive() &&
      (held_.contains(to) || (!unmade && IsTaken(to)))) {
    return FileAnswer::FAIL_EXISTS;
  }
  if (unmade) return MoveUnmade(question);
  if (from == to) return FileAnswer::PROCEED;
  if (question.exchange()) {
    if (!TypeOf(to)) return FileAnswer::FAIL_MISSING;
    Question back = question;
    back.set_from(to);
    back.set_path(from);
    back.set_from_is_private(question.path_is_private());
    back.set_path_is_private(question.from_is_private());
    if (const Action other = MoveOneWay(back, ""); other != FileAnswer::PROCEED)
      return other;
  }
  return MoveOneWay(question, content);
}

ChangeJudge::Action ChangeJudge::MoveOneWay(const Question& question,
                                            const std::string& content) {
  const std::string& from = question.from();
  if (TypeOf(from) == FileType::kDirectory && content.empty())
    return MoveFolder(question);
  if (question.from_is_private()) return Place(question, {}, content);
  const ChangeRules judge = rules();
  const PathRole role = judge.RoleAt(from);
  if (const auto refusal = RefuseAnyChange(from, role)) return *refusal;
  if (question.kind() == Question::LINK) {
    // An open file keeps the path that it had, though that may now be free.
    if (!NeedsContent(from, role)) return Place(question, {}, content);
    Refuse(from, role, "a second name for it would have none of its rules");
    return FileAnswer::FAIL_CROSSING;
  }
  if (role.role == Role::kConfigLock && !IsOwnLock(from)) {
    return Refuse(from, role, "your own git is writing it");
  }
  if (NeedsContent(from, role) || judge.ServesWorktreeOutOfSight(from)) {
    const auto leaving = ReadContent(from);
    if (!leaving.ok() || !*leaving)
      return Fail(from,
                  leaving.ok() ? absl::NotFoundError("") : leaving.status());
    if (role.role >= Role::kHook) records_.StartTipLogs();
    // A removal may pass that lets a token go, which a move must not.
    if (judge.WithoutTokens(from, role, **leaving)) {
      return Refuse(from, role, "it holds a token of yours");
    }
    const ChangeRuling ruling = judge.OfRemoval(from, role, **leaving);
    if (!ruling.done()) return Refuse(from, role, ruling.why);
    const absl::Status noted = records_.NoteRemoval(from, role, **leaving);
    if (!noted.ok()) return Fail(from, noted);
  }
  return Place(question, role, content);
}

ChangeJudge::Action ChangeJudge::Remove(const std::string& path) {
  bool unmade = TakeHeld(path).has_value();
  for (auto& [number, draft] : drafts_) {
    if (draft.path == path) unmade = !std::exchange(draft.path, "").empty();
  }
  if (placeholders_.erase(path) != 0) return FileAnswer::PROCEED;
  if (!IsTaken(path))
    return unmade ? FileAnswer::DONE : FileAnswer::FAIL_MISSING;
  VouchBeforeRemoving(path);
  const ChangeRules judge = rules();
  const PathRole role = judge.RoleAt(path);
  if (const auto refusal = RefuseAnyChange(path, role)) return *refusal;
  if (!NeedsContent(path, role) && !judge.ServesWorktreeOutOfSight(path)) {
    return FileAnswer::PROCEED;
  }
  const absl::StatusOr<std::optional<Content>> content = ReadContent(path);
  if (!content.ok()) return Fail(path, content.status());
  if (!*content) return FileAnswer::FAIL_MISSING;
  if (role.role == Role::kConfigLock && !IsOwnLock(path) &&
      (*content)->modified.value_or(absl::InfinitePast()) + kStaleLock >
          absl::Now()) {
    return Refuse(path, role, "your own git is writing it");
  }
  if (role.role >= Role::kHook) records_.StartTipLogs();
  const ChangeRuling ruling = judge.OfRemoval(path, role, **content);
  if (ruling.done()) {
    const absl::Status noted = records_.NoteRemoval(path, role, **content);
    if (role.role >= Role::kHook) last_removed_ = {path, **content};
    return noted.ok() ? FileAnswer::PROCEED : Fail(path, noted);
  }
  // No new file will follow these.
  if (CallerIs("rm unlink find mv") || judge.ServesWorktreeOutOfSight(path)) {
    return Refuse(path, role, ruling.why);
  }
  pending_[path] = RefusalOfFile(
      files_, path, role, absl::StrCat(ruling.why, ", so it was not removed"),
      true, caller_);
  return FileAnswer::DONE;
}

// Removing a clone or a worktree may take its ".git" first, whose commits are
// what lets its protected files go.
void ChangeJudge::VouchBeforeRemoving(const std::string& path) {
  const size_t end = (path + "/").find("/.git/", files_.workspace().size() + 1);
  if (end == std::string::npos || (CallerIs("git") && !path.ends_with("/.git")))
    return;
  const std::string work_tree = path.substr(0, end);
  if (!vouched_.insert(work_tree).second) return;
  records_.StartTipLogs();
  const ChangeRules judge = rules();
  const auto vouch = [&](const std::string& file) {
    if (!IsWithin(file, work_tree)) return;
    const PathRole role = judge.RoleAt(file);
    const auto content = ReadContent(file).value_or(std::nullopt);
    if (content &&
        (role.role == Role::kSettings ? judge.IsCommitted(file, *content)
                                      : role.shown)) {
      records_.ledger().Suppose(Ledger::Note::kMade, file, content->Digest());
    }
  };
  for (const auto& [file, guarded] : found_->guarded) vouch(file);
  std::ranges::for_each(found_->shown, vouch);
}

void ChangeJudge::MarkIndex(const Question& question) {
  for (const std::string& path : std::exchange(placeholders_, {})) {
    Unpublish(path).IgnoreError();
  }
  for (const auto& [path, content] : held_) {
    const auto repository = GitRepository::Around(path, files_.projects());
    if (!repository || repository->git_folder() != DirName(question.path()))
      continue;
    const absl::Status marked = MarkHeld(*repository, question.from(), held_);
    if (!marked.ok()) {
      Refuse(question.path(), {},
             absl::StrCat("git may take what is held for your edit: ",
                          marked.message()));
    }
    return;
  }
}

}  // namespace bailiff::workspace
