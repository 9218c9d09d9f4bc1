// What becomes of content and metadata that a command gives a watched file.

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/utf8.h"
#include "policy/files/changes/tokens.h"
#include "policy/files/git/git_steps.h"
#include "runner/workspace/changes/change_judge.h"
#include "runner/workspace/changes/publish.h"

namespace bailiff::workspace {
namespace {

using internal::FileAnswer;

constexpr size_t kMostHeldFiles = 1000;
constexpr size_t kMostHeldBytes = size_t{128} << 20;
// Nothing can ever be there.
constexpr char kPlaceholderText[] = "/dev/null/held-by-bailiff";

bool IsNpmrc(absl::string_view path) {
  return absl::EqualsIgnoreCase(BaseName(path), ".npmrc");
}

// Whether the command's own permissions let it write there.
absl::Status CheckPermission(const std::string& path, bool exists) {
  const auto folder = fs::Directory::Open(std::string(DirName(path)));
  if (!folder.ok()) return folder.status();
  return folder->CheckWritable(exists ? std::string(BaseName(path)) : ".");
}

template <typename Covers>
bool HasAnyBeneath(const Covers& covers, const std::string& folder) {
  const auto next = covers.lower_bound(folder + "/");
  return next != covers.end() && IsWithin(next->first, folder);
}

}  // namespace

bool ChangeJudge::NeedsContent(const std::string& path, const PathRole& role) {
  return role.shown || role.role > Role::kHead ||
         (IsNpmrc(path) && rules().MayHoldTokens(path, role));
}

std::optional<ChangeJudge::Action> ChangeJudge::RefuseAnyChange(
    const std::string& path, const PathRole& role) {
  const ChangeRules judge = rules();
  if (const ChangeRuling any = judge.OfAnyChange(role); !any.done()) {
    return Refuse(path, role, any.why);
  }
  if (BaseName(path) == "gitdir" && judge.ServesWorktreeOutOfSight(path)) {
    return Refuse(path, role,
                  "its worktree is out of sight here, and not gone");
  }
  if (NeedsContent(path, role) || !judge.MayHoldTokens(path, role))
    return std::nullopt;
  // A config that no longer has a git folder around it.
  const auto content = ReadContent(path).value_or(std::nullopt);
  if (!content || !judge.WithoutTokens(path, role, *content))
    return std::nullopt;
  return Refuse(path, role, "it holds a token of yours");
}

bool ChangeJudge::IsOwnLock(const std::string& path) const {
  const auto lock = locks_.find(path);
  const absl::StatusOr<FileInfo> there = StatNoFollow(path);
  return lock != locks_.end() && there.ok() &&
         Stat(lock->second).value_or(FileInfo()).id == there->id;
}

// A command that could open the lock of the user's git would write their
// config.
ChangeJudge::Action ChangeJudge::MakeLock(const Question& question,
                                          const PathRole& role) {
  const std::string& path = question.path();
  if (!question.exclusive()) {
    return IsOwnLock(path) ? FileAnswer::PROCEED
                           : Refuse(path, role, "your own git is writing it");
  }
  const auto folder = fs::Directory::Open(std::string(DirName(path)));
  const auto made = folder.ok()
                        ? folder->MakeFile(std::string(BaseName(path)), 0600)
                        : folder.status();
  auto kept =
      made.ok() ? Handle::Duplicate(made->handle().get()) : made.status();
  if (!kept.ok()) return Fail(path, kept.status());
  made->SetMode(question.mode()).IgnoreError();
  std::erase_if(locks_,
                [&](const auto& lock) { return !IsOwnLock(lock.first); });
  if (constexpr size_t kMostLocks = 64; locks_.size() < kMostLocks) {
    locks_[path] = *std::move(kept);
  }
  return FileAnswer::OPEN_MADE;
}

ChangeJudge::Action ChangeJudge::Write(const Question& question,
                                       FileAnswer& answer) {
  const std::string& path = question.path();
  const bool taken = IsTaken(path);
  if (taken && question.exclusive()) return FileAnswer::FAIL_EXISTS;
  const PathRole role = rules().RoleAt(path);
  if (const auto refusal = RefuseAnyChange(path, role)) return *refusal;
  if (role.role == Role::kConfigLock) return MakeLock(question, role);
  if (!NeedsContent(path, role)) {
    // The file that is open has just lost this name, and may have been hidden.
    if (!question.exclusive() && !taken) return FileAnswer::FAIL_MISSING;
    return PrepareFor(path, role, {});
  }
  const absl::StatusOr<std::optional<Content>> before = ReadContent(path);
  if (!before.ok()) return Fail(path, before.status());
  if (taken && *before && !(*before)->regular()) {
    return Refuse(path, role, "it is no regular file");
  }
  if (const absl::Status may = CheckPermission(path, taken); !may.ok()) {
    return Fail(path, may);
  }
  Draft draft{.path = path,
              .caller = caller_,
              .appends = question.append() && !question.truncate()};
  // A command that adds to a file that it has had held adds to that.
  if (const auto held = held_.find(path);
      held != held_.end() && !question.truncate() && !question.exclusive()) {
    draft.opened = held->second;
  } else if (taken && *before && !question.truncate()) {
    draft.opened = Content{AsShown(path, role, **before), (*before)->mode};
  }
  // Such a file will pass, and programs look for it before it is closed.
  if (!*before && role.role <= Role::kHead) {
    const Action made = Put(path, {.mode = question.mode()});
    if (made != FileAnswer::DONE) return made;
  }
  answer.set_content(draft.opened ? draft.opened->bytes : "");
  answer.set_mode(question.mode());
  drafts_[question.draft()] = std::move(draft);
  return FileAnswer::GIVE;
}

// False if the draft would undo them. What is appended goes after them.
bool ChangeJudge::TakeInOthersChanges(const Draft& draft, const PathRole& role,
                                      Content& after) {
  if (!draft.opened && !draft.appends) return true;
  const std::string began = draft.opened ? draft.opened->bytes : "";
  std::string now = began;
  if (const auto held = held_.find(draft.path); held != held_.end()) {
    now = held->second.bytes;
  } else if (const auto there = ReadContent(draft.path).value_or(std::nullopt);
             there && IsTaken(draft.path)) {
    now = AsShown(draft.path, role, *there);
  }
  if (now == began) return true;
  if (!draft.appends || !after.bytes.starts_with(began)) return false;
  after.bytes.replace(0, began.size(), now);
  return true;
}

ChangeJudge::Action ChangeJudge::Closed(const Question& question,
                                        const std::string& content) {
  const auto found = drafts_.extract(question.draft());
  if (found.empty() || found.mapped().path.empty()) return FileAnswer::DONE;
  const auto& [path, caller, opened, appends] = found.mapped();
  caller_ = caller;
  absl::StatusOr<Content> after = ReadOpenFile(content);
  if (!after.ok()) return Refuse(path, {}, after.status().message());
  after->mode = question.mode();
  if (opened && opened->bytes == after->bytes && opened->mode == after->mode) {
    return FileAnswer::DONE;
  }
  // A close cannot fail, so what has nowhere to go is kept.
  const PathRole role = rules().RoleAt(path);
  if (role.hidden() || !IsStillGranted(path) || !CatchUp().ok() ||
      !TakeInOthersChanges(found.mapped(), role, *after)) {
    return Hold(path, role, *after,
                "somebody else changed it while it was open");
  }
  const Action put = Put(path, *after);
  if (put == FileAnswer::DONE ||
      (put == FileAnswer::REFUSE && role.is_gits())) {
    return put;
  }
  return Hold(path, role, *after, "it could not be put in its place");
}

// PROCEED once all that this file would make the user's tools obey has passed.
ChangeJudge::Action ChangeJudge::PrepareFor(const std::string& path,
                                            const PathRole& role,
                                            const Content& after) {
  const std::string folder(DirName(path));
  const bool link =
      after.type == FileType::kSymlink && role.role >= Role::kHook;
  const bool first_head = role.role == Role::kHead && !HasHead(folder);
  const bool pointer =
      role.role == Role::kPointer || role.role == Role::kCommonDir;
  if (!link && !first_head && !pointer) return FileAnswer::PROCEED;

  const ChangeRules judge = rules();
  Regrouping regrouping = Regroup(judge);
  Regrouping::Verdict obstacle;
  std::vector<Trail> references;
  if (link) {
    references.push_back(FollowTrail(after.bytes, folder));
  } else {
    obstacle = regrouping.OfNewGitFolder(
        pointer ? ChangeRules::TargetOfPointer(path, after) : folder);
    const std::string top(BaseName(folder) == ".git" ? DirName(folder)
                                                     : folder);
    for (const std::string& hooks : role.role == Role::kPointer
                                        ? found_->HooksPaths()
                                        : found_->users_hooks) {
      references.push_back(
          FollowTrail(ExpandGitPath(hooks, top, files_.home())));
      // The hooks of a push that arrives run in the git folder.
      if (pointer || top == folder) continue;
      references.push_back(
          FollowTrail(ExpandGitPath(hooks, folder, files_.home())));
    }
  }
  for (const Trail& trail : references) {
    for (const Trail::Link& on_the_way : trail.links) {
      if (!obstacle) obstacle = regrouping.OfNewReference(on_the_way.path);
    }
    if (!obstacle) obstacle = regrouping.OfNewReference(trail.end);
  }
  if (obstacle) {
    return Refuse(path, obstacle->role,
                  absl::StrCat("your tools would then obey ",
                               RelativeTo(obstacle->path, files_.workspace()),
                               ", and ", obstacle->why));
  }
  const absl::Status prepared = regrouping.Prepare();
  return prepared.ok() ? FileAnswer::PROCEED : Fail(path, prepared);
}

ChangeJudge::Action ChangeJudge::Put(const std::string& path, Content after) {
  const ChangeRules judge = rules();
  const PathRole role = judge.RoleAt(path);
  const absl::StatusOr<std::optional<Content>> read = ReadContent(path);
  if (!read.ok()) return Fail(path, read.status());
  const std::optional<Content>& before = *read;
  if (judge.MayHoldTokens(path, role) && !role.hidden()) {
    const bool has_tokens = before && judge.WithoutTokens(path, role, *before);
    if (has_tokens && !after.regular())
      return Refuse(path, role, "it holds a token of yours");
    if (after.regular()) {
      after.bytes = RestoreTokens(after.bytes, has_tokens ? before->bytes : "",
                                  IsNpmrc(path), records_.ledger());
    }
  }
  if (role.role == Role::kSteps && absl::EndsWith(path, "-todo")) {
    const std::string all = after.bytes;
    after.bytes = WithoutNewCommands(path, before ? before->bytes : "", all);
    const bool cut = after.bytes != all;
    if (cut || records_.ledger().Recall(Ledger::Note::kSteps, path)) {
      records_.ledger().Remember(Ledger::Note::kSteps, path,
                                 cut ? after.Digest() + all : "");
    }
    cut ? void(cut_steps_.insert(path)) : void(cut_steps_.erase(path));
  }
  if (role.role >= Role::kConfig) records_.StartTipLogs();
  const ChangeRuling ruling = judge.OfContent(path, role, before, after);
  if (ruling.verdict == ChangeRuling::Verdict::kHeld) {
    return Hold(path, role, after, ruling.why);
  }
  if (!ruling.done()) return Refuse(path, role, ruling.why);
  // A file that is as it was keeps its inode, and whoever watches it.
  if (role.role < Role::kHook || !before ||
      before->Digest() != after.Digest() || before->mode != after.mode) {
    if (const Action ready = PrepareFor(path, role, after);
        ready != FileAnswer::PROCEED) {
      return ready;
    }
    absl::Status made = records_.NoteChange(judge, path, role, before, after);
    if (made.ok()) {
      made = Publish(path, after,
                     before ? fs::Overwrite::kYes : fs::Overwrite::kNo);
    }
    if (!made.ok()) return Fail(path, made);
  }
  pending_.erase(path);
  placeholders_.erase(path);
  TakeHeld(path);
  return FileAnswer::DONE;
}

ChangeJudge::Action ChangeJudge::Hold(const std::string& path,
                                      const PathRole& role,
                                      const Content& content,
                                      const std::string& why) {
  if (last_removed_.first == path) {
    Publish(path, std::exchange(last_removed_, {}).second, fs::Overwrite::kNo)
        .IgnoreError();
  }
  const auto earlier = held_.find(path);
  const size_t bytes =
      held_bytes_ + content.bytes.size() -
      (earlier == held_.end() ? 0 : earlier->second.bytes.size());
  absl::StatusOr<std::string> place =
      bytes > kMostHeldBytes ||
              (earlier == held_.end() && held_.size() == kMostHeldFiles)
          ? absl::ResourceExhaustedError("this run has had too much held")
          : batch_.MakePlaceFor(path);
  Content stored = content;
  stored.modified.reset();
  stored.mode |= 0400;
  const absl::Status kept = place.ok()
                                ? Publish(*place, stored, fs::Overwrite::kYes)
                                : place.status();
  if (!kept.ok()) {
    return Refuse(
        path, role,
        absl::StrCat(why, ", and it could not be held: ", kept.message()));
  }
  held_bytes_ = bytes;
  held_[path] = content;
  pending_.erase(path);
  v1::Quarantined& report = reports_[path];
  report.set_path(ToValidUtf8(path));
  report.set_moved_to(ToValidUtf8(*place));
  report.set_explanation(ToValidUtf8(why));
  Watch(LastNameFragment("index"), false);
  // Git fails its whole checkout if it cannot find a link that it has just
  // made.
  if (content.type == FileType::kSymlink && CallerIs("git") &&
      Publish(path, {kPlaceholderText, 0, FileType::kSymlink},
              fs::Overwrite::kNo)
          .ok()) {
    placeholders_.insert(path);
  }
  return FileAnswer::DONE;
}

std::optional<Content> ChangeJudge::TakeHeld(const std::string& path) {
  auto held = held_.extract(path);
  if (held.empty()) return std::nullopt;
  held_bytes_ -= held.mapped().bytes.size();
  reports_.erase(path);
  if (const auto place = batch_.MakePlaceFor(path); place.ok()) {
    Unpublish(*place).IgnoreError();
  }
  return std::move(held.mapped());
}

ChangeJudge::Action ChangeJudge::SetMetadata(const Question& question) {
  const std::string& path = question.path();
  const ChangeRules judge = rules();
  const PathRole role = judge.RoleAt(path);
  const bool sets_mode = question.kind() == Question::SET_MODE;
  if (const auto held = held_.find(path); sets_mode && held != held_.end()) {
    Content content = held->second;
    content.mode = question.mode();
    return Put(path, std::move(content));
  }
  const absl::StatusOr<FileInfo> file = StatNoFollow(path);
  if (!file.ok()) return Fail(path, file.status());
  const bool folder = file->type == FileType::kDirectory;
  if (sets_mode && folder && (question.mode() & 0500) != 0500 &&
      (role.role > Role::kSteps || HasAnyBeneath(found_->guarded, path) ||
       found_->ReferenceBeneath(path, true) != nullptr ||
       path == files_.workspace())) {
    return Refuse(path, {},
                  "what is protected in it could then no longer be found");
  }
  ChangeRuling ruling = judge.OfAnyChange(role);
  if (sets_mode && (!folder || !ruling.done())) {
    ruling = judge.OfMode(path, role, *file, question.mode());
  } else if (ruling.done() && question.kind() == Question::SET_OTHER &&
             !folder && role.role > Role::kSteps) {
    return Refuse(path, role,
                  absl::StrCat("it is protected by ", role.name.protect));
  }
  return ruling.done() ? FileAnswer::PROCEED : Refuse(path, role, ruling.why);
}

}  // namespace bailiff::workspace
