#include "runner/workspace/changes/change_judge.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/fs/unprivileged.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "policy/files/file_view.h"
#include "runner/workspace/changes/file_violation.h"
#include "runner/workspace/changes/publish.h"

namespace bailiff::workspace {

ChangeJudge::ChangeJudge(FileAccess files, MaskIndex& index,
                         std::shared_ptr<const MaskSet> start)
    : files_(std::move(files)),
      index_(index),
      // An index's masks are always a whole snapshot.
      found_(std::static_pointer_cast<const Snapshot>(std::move(start))) {
  for (const bool hidden : {true, false}) {
    for (const std::string& one : files_.names().FragmentsOf(hidden)) {
      Watch(one, hidden);
    }
  }
  for (const char* name : {".npmrc", "config", "config.lock", "config.worktree",
                           "config.worktree.lock", "git-rebase-todo"}) {
    Watch(LastNameFragment(name), true);
  }
  Watch(kScratchFragment, true);
  for (const std::string& one : FragmentsOfGit()) Watch(one, false);
  for (const std::string& project : files_.projects()) {
    // See `ServesWorktreeOutOfSight`.
    Watch(project + "/worktrees/", false);
  }
  Watch(".git/worktrees/", false);
  WatchReferences();
}

void ChangeJudge::Watch(const std::string& fragment, bool reads) {
  if (!fragments_.insert((reads ? "r" : "c") + fragment).second) return;
  watched_.Add(fragment);
  reads ? untold_.add_reads(fragment) : untold_.add_changes(fragment);
}

void ChangeJudge::WatchReferences() {
  for (const std::string& path : found_->references) Watch(path + "/", true);
  for (const auto& [path, cover] : found_->covers) {
    if (cover.by_reference()) Watch(path + "/", cover.hide);
  }
  // In every work tree, for one that another run is about to make.
  for (const std::string& hooks : found_->HooksPaths()) {
    Watch(absl::StrCat("/", BaseName(CleanPath(hooks)), "/"), false);
  }
  // See `VouchBeforeRemoving`.
  const auto watch_repository_of = [&](absl::string_view path) {
    for (path = DirName(path); path != files_.workspace() && path.size() > 1;
         path = DirName(path)) {
      const std::string git = JoinPath(path, ".git");
      if (found_->configs.contains(git + "/config"))
        return Watch(git + "/", false);
    }
  };
  for (const auto& [path, cover] : found_->covers) {
    if (!cover.hide && cover.why != kGitFolderReason) watch_repository_of(path);
  }
  std::ranges::for_each(found_->shown, watch_repository_of);
}

internal::FileWatch ChangeJudge::TakeWatch() {
  return std::exchange(untold_, {});
}

absl::Status ChangeJudge::CatchUp() {
  ASSIGN_OR_RETURN(std::shared_ptr<const MaskSet> now, index_.Current());
  if (now == found_) return absl::OkStatus();
  found_ = std::static_pointer_cast<const Snapshot>(std::move(now));
  WatchReferences();
  return absl::OkStatus();
}

// Rules go by path, and the user may have moved a grant since the run began.
bool ChangeJudge::IsStillGranted(const std::string& path) const {
  const FileView::Place place = files_.view().PlaceOf(path);
  return place.area == FileView::Area::kGrant &&
         (!place.grant->directory ||
          StatNoFollow(place.grant->source).value_or(FileInfo()).id ==
              place.grant->id);
}

// What the user has accepted or discarded meanwhile must not be added to, or be
// marked in git's index again.
void ChangeJudge::ForgetDecided(const Question& question) {
  const bool all = BaseName(question.path()) == "index";
  std::erase_if(held_, [&](const auto& held) {
    const auto& [path, content] = held;
    if ((!all && path != question.path() && path != question.from()) ||
        !absl::IsNotFound(StatNoFollow(batch_.PlaceOf(path)).status())) {
      return false;
    }
    held_bytes_ -= content.bytes.size();
    return true;
  });
}

internal::FileAnswer ChangeJudge::Answer(const Question& question,
                                         const std::string& content) {
  caller_ = question.caller();
  const std::string& path = question.path();
  const bool reads = question.kind() == Question::READ;
  if (!reads) ForgetDecided(question);
  // Git reads its config all the time, and no reference hides that.
  absl::Status ready =
      reads && path.ends_with("/.git/config") ? absl::OkStatus() : CatchUp();
  if ((!path.empty() && !question.path_is_private() && !IsStillGranted(path)) ||
      (!question.from().empty() && !question.from_is_private() &&
       !IsStillGranted(question.from()))) {
    ready.Update(absl::FailedPreconditionError("its folder has been moved"));
  }
  internal::FileAnswer answer;
  {
    const auto unprivileged = fs::Unprivileged::Become();
    ready.Update(unprivileged.status());
    // A draft that is closed is at least held.
    answer.set_action(ready.ok() || question.kind() == Question::CLOSED
                          ? Dispatch(question, content, answer)
                          : Refuse(path, {}, ready.message(), !reads));
  }
  // What has just been put there may lead somewhere.
  if (answer.action() == internal::FileAnswer::DONE) CatchUp().IgnoreError();
  *answer.mutable_more() = TakeWatch();
  return answer;
}

ChangeJudge::Action ChangeJudge::Dispatch(const Question& question,
                                          const std::string& content,
                                          internal::FileAnswer& answer) {
  // A descriptor leads into a folder that is shut, and a path does not.
  const bool renames = question.kind() == Question::RENAME;
  for (const auto& [path, judged] :
       {std::pair(&question.path(), renames || !question.path_is_private()),
        std::pair(&question.from(), renames || !question.from_is_private())}) {
    if (!judged || path->empty() || question.kind() == Question::READ ||
        question.kind() == Question::CLOSED) {
      continue;
    }
    const absl::Status there = StatNoFollow(*path).status();
    if (!there.ok() && !absl::IsNotFound(there)) return Fail(*path, there);
  }
  if (question.kind() != Question::REMOVE &&
      (IsScratchName(BaseName(question.path())) ||
       IsScratchName(BaseName(question.from())))) {
    return internal::FileAnswer::REFUSE;
  }
  switch (question.kind()) {
    case Question::READ:
      return Read(question, content, answer);
    case Question::WRITE:
      return Write(question, answer);
    case Question::CLOSED:
      return Closed(question, content);
    case Question::MAKE_FOLDER:
    case Question::MAKE_SYMLINK:
    case Question::MAKE_NODE:
      return Make(question);
    case Question::LINK:
    case Question::RENAME:
      return MoveOrLink(question, content);
    case Question::REMOVE:
      return Remove(question.path());
    default:
      return SetMetadata(question);
  }
}

Regrouping ChangeJudge::Regroup(const ChangeRules& rules) {
  records_.StartTipLogs();
  return Regrouping({files_, *found_, rules, watched_, records_});
}

// Only ever to choose between answers that are both safe.
bool ChangeJudge::CallerIs(absl::string_view programs) const {
  return HasWord(programs, BaseName(caller_));
}

ChangeJudge::Action ChangeJudge::Refuse(const std::string& path,
                                        const PathRole& role,
                                        absl::string_view why, bool write) {
  AddViolation(RefusalOfFile(files_, path, role, why, write, caller_),
               violations_);
  return internal::FileAnswer::REFUSE;
}

ChangeJudge::Action ChangeJudge::Fail(const std::string& path,
                                      const absl::Status& error) {
  if (absl::IsAlreadyExists(error)) return internal::FileAnswer::FAIL_EXISTS;
  if (absl::IsNotFound(error)) return internal::FileAnswer::FAIL_MISSING;
  // The file's own permissions are no doing of Bailiff's.
  if (absl::IsPermissionDenied(error)) return internal::FileAnswer::REFUSE;
  Refuse(path, {}, error.message());
  return absl::IsResourceExhausted(error) ? internal::FileAnswer::FAIL_FULL
                                          : internal::FileAnswer::REFUSE;
}

std::optional<std::vector<v1::Quarantined>> ChangeJudge::TakeHeldNews() {
  if (std::ranges::equal(reports_, told_held_,
                         [](const auto& report, const std::string& told) {
                           return report.first == told;
                         })) {
    return std::nullopt;
  }
  told_held_.clear();
  std::vector<v1::Quarantined> all;
  for (const auto& [path, report] : reports_) {
    told_held_.push_back(path);
    all.push_back(report);
  }
  return all;
}

void ChangeJudge::Report(v1::RunResult& result, bool at_rest) {
  if (at_rest) {
    for (const std::string& path : std::exchange(placeholders_, {})) {
      Unpublish(path).IgnoreError();
    }
    for (auto& [path, violation] : std::exchange(pending_, {})) {
      AddViolation(std::move(violation), violations_);
    }
  }
  for (v1::Violation& violation : std::exchange(violations_, {})) {
    *result.add_violations() = std::move(violation);
  }
  for (auto& [path, report] : std::exchange(reports_, {})) {
    *result.add_quarantined() = std::move(report);
  }
  if (std::ranges::any_of(cut_steps_, [](const std::string& path) {
        return StatNoFollow(path).ok();
      })) {
    result.add_notes(
        "only commands see the exec steps of this unfinished rebase. Your own "
        "`git rebase --continue` would go on without them");
  }
}

}  // namespace bailiff::workspace
