#include "runner/workspace/quarantine/quarantine.h"

#include <algorithm>
#include <random>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/harmless_git.h"

namespace bailiff::workspace {
namespace {

constexpr size_t kMostKeysNamed = 8;
constexpr int kDeepestCopy = 64;
constexpr char kQuarantineFolder[] = "quarantine";
constexpr char kSetAsideMark[] = ".quarantined-";

std::string TimeName(absl::Time time) {
  return absl::FormatTime("%Y%m%dT%H%M%E6SZ", time, absl::UTCTimeZone());
}

// Where a path goes within one run's folder of the quarantine.
std::string PlaceInBatch(const FileAccess& files, absl::string_view path) {
  if (!IsWithin(path, files.workspace())) {
    // A drive's colon cannot be part of a name.
    return absl::StrCat("outside", kThisPlatform.has_drive_letters
                                       ? absl::StrReplaceAll(path, {{":", ""}})
                                       : path);
  }
  return absl::StrCat("workspace", path.substr(files.workspace().size()));
}

struct CopyAllowance {
  uint64_t bytes = uint64_t{256} << 20;
  int files = 10'000;
};

absl::Status CopyWithin(CopyAllowance& left, const fs::Directory& from,
                        const std::string& name, const fs::Directory& to,
                        int depth) {
  ASSIGN_OR_RETURN(auto entry, from.Inspect(name));
  fs::Metadata& found = entry.metadata;
  if (--left.files < 0 || depth > kDeepestCopy || found.size > left.bytes) {
    return absl::ResourceExhaustedError("too large to copy");
  }
  if (found.type == FileType::kSymlink) {
    return fs::CopyLink(from, name, found, {to, name});
  }
  if (found.type == FileType::kRegular) {
    left.bytes -= found.size;
    ASSIGN_OR_RETURN(const auto file, from.OpenFile(name, fs::Access::kRead));
    RETURN_IF_ERROR(
        fs::CopyRegular(file, found, {to, name}, fs::Durable::kNo, {}));
    ASSIGN_OR_RETURN(const auto now, from.Inspect(name));
    return now.metadata.IsUnchangedSince(found)
               ? absl::OkStatus()
               : absl::AbortedError("it changed meanwhile");
  }
  ASSIGN_OR_RETURN(const fs::Directory folder, from.OpenDirectory(name));
  ASSIGN_OR_RETURN(const auto entries, folder.List());
  ASSIGN_OR_RETURN(const fs::Directory copy, to.MakeBeneath(name));
  for (const fs::ListedEntry& inner : entries) {
    RETURN_IF_ERROR(CopyWithin(left, folder, inner.name, copy, depth + 1));
  }
  return absl::OkStatus();
}

// Across file systems the original goes only once its copy is whole.
absl::Status MoveEntry(const fs::Directory& from, const std::string& name,
                       const fs::Directory& to) {
  if (to.Inspect(name).ok()) return absl::AlreadyExistsError("File exists");
  absl::Status status = from.Rename(name, to, name, fs::Overwrite::kNo);
  if (!absl::IsUnimplemented(status)) return status;
  CopyAllowance allowance;
  status = CopyWithin(allowance, from, name, to, 0);
  status.Update(fs::RemoveTree(status.ok() ? from : to, name));
  return status;
}

}  // namespace

std::string UniqueName() {
  return absl::StrCat(TimeName(absl::Now()), "-",
                      absl::Hex(std::random_device()(), absl::kZeroPad8));
}

absl::Status Quarantine::Vet(const std::string& path,
                             const Snapshot::Guarded& guarded,
                             const std::vector<GitSetting>& trusted) {
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  // It went with a folder above it.
  if (absl::IsNotFound(info.status())) return absl::OkStatus();
  RETURN_IF_ERROR(info.status());
  const std::string explanation = absl::StrCat(
      "it appeared during the run, and is protected by ", guarded.why);
  const bool regular = info->type == FileType::kRegular;
  if (guarded.role == GitRole::kHooks && info->type == FileType::kDirectory) {
    return VetHooks(path, explanation);
  }
  if (guarded.role == GitRole::kConfig && regular) {
    return VetConfig(path, trusted);
  }
  if (regular && IsSoundPointer(path, guarded.role)) return absl::OkStatus();
  return SetAside(path, explanation);
}

absl::Status Quarantine::VetHooks(const std::string& path,
                                  absl::string_view why) {
  const auto hooks = ListDirectory(path);
  if (!hooks.ok()) return SetAside(path, why);
  absl::Status status;
  for (const DirectoryEntry& hook : *hooks) {
    const bool inert = absl::EndsWith(hook.name, ".sample") ||
                       absl::StrContains(hook.name, kSetAsideMark);
    if (hook.type != FileType::kRegular || !inert) {
      status.Update(SetAside(JoinPath(path, hook.name), why));
    }
  }
  return status;
}

absl::Status Quarantine::VetConfig(const std::string& path,
                                   const std::vector<GitSetting>& trusted) {
  const absl::StatusOr<GitConfig> config = ReadGitConfig(path);
  if (!config.ok()) return SetAside(path, "this git config cannot be checked");
  std::set<std::string> known;
  for (const GitSetting& setting : trusted) {
    known.insert(FormatGitConfig({setting}));
  }
  std::vector<GitSetting> kept;
  std::set<std::string> dropped;
  for (const GitSetting& setting : config->settings) {
    // A submodule's. Pointed elsewhere, it would have git write there.
    const auto is_own_work_tree = [&] {
      const Trail trail =
          FollowTrail(setting.value.value_or(""), DirName(path));
      return trail.links.empty() && IsWithin(trail.end, files_.workspace());
    };
    if (IsHarmless(setting) || known.contains(FormatGitConfig({setting})) ||
        (setting.Is("core", "worktree") && is_own_work_tree())) {
      kept.push_back(setting);
    } else if (dropped.size() < kMostKeysNamed) {
      dropped.insert(setting.Key());
    }
  }
  if (!config->complete) dropped.insert("lines that cannot be read");
  if (dropped.empty()) return absl::OkStatus();
  return SetAside(path,
                  absl::StrCat("this git config stays, less what could start "
                               "programs: ",
                               absl::StrJoin(dropped, ", ")),
                  FormatGitConfig(kept));
}

// As `git worktree add` and `git submodule` make them: to a git folder that is
// itself vetted.
bool Quarantine::IsSoundPointer(const std::string& path, GitRole role) const {
  if (role != GitRole::kDotGit && role != GitRole::kCommonDir) return false;
  const std::optional<Trail> trail =
      FollowGitPointer(path, role == GitRole::kDotGit ? "gitdir: " : "");
  if (!trail || !trail->links.empty() || !tree_.IsKnownGitFolder(trail->end)) {
    return false;
  }
  return role == GitRole::kDotGit ||
         DirName(DirName(path)) == JoinPath(trail->end, "worktrees");
}

absl::StatusOr<std::string> Quarantine::Move(const fs::Directory& parent,
                                             const std::string& path) {
  if (batch_.empty()) {
    batch_ = JoinPath(files_.records_folder(),
                      JoinPath(kQuarantineFolder, UniqueName()));
  }
  ASSIGN_OR_RETURN(const fs::Directory batch, fs::Directory::Make(batch_));
  const std::string place = PlaceInBatch(files_, DirName(path));
  ASSIGN_OR_RETURN(const fs::Directory to, batch.MakeBeneath(place));
  RETURN_IF_ERROR(MoveEntry(parent, std::string(BaseName(path)), to));
  return CleanPath(absl::StrCat(batch_, "/", place, "/", BaseName(path)));
}

absl::Status Quarantine::SetAside(
    const std::string& path, absl::string_view explanation,
    const std::optional<std::string>& replacement) {
  const std::string folder(DirName(path));
  ASSIGN_OR_RETURN(const fs::Directory parent,
                   fs::About(folder, fs::Directory::Open(folder)));
  const fs::Unlocked unlocked(parent);
  const std::string name(BaseName(path));
  v1::Quarantined report;
  report.set_path(ToValidUtf8(PathForUser(path)));
  report.set_explanation(ToValidUtf8(explanation));
  if (const absl::StatusOr<std::string> moved = Move(parent, path);
      moved.ok()) {
    report.set_moved_to(ToValidUtf8(PathForUser(*moved)));
  } else {
    // No tool looks for it under another name.
    const std::string inert =
        absl::StrCat(name.substr(0, 128), kSetAsideMark, UniqueName());
    const absl::Status renamed =
        parent.Rename(name, parent, inert, fs::Overwrite::kNo);
    // Another process got there first.
    if (absl::IsNotFound(renamed)) return absl::OkStatus();
    RETURN_IF_ERROR(fs::About(path, renamed));
    std::string now_at = JoinPath(folder, inert);
    // Where the search can go on, and vet what it holds.
    if (path.size() > kLongestSearchedPath) {
      ASSIGN_OR_RETURN(const auto top, fs::Directory::Open(files_.workspace()));
      RETURN_IF_ERROR(fs::About(now_at, MoveEntry(parent, inert, top)));
      now_at = JoinPath(files_.workspace(), inert);
    }
    report.set_moved_to(ToValidUtf8(PathForUser(now_at)));
    report.set_explanation(
        ToValidUtf8(absl::StrCat(explanation, "; renamed in the workspace (",
                                 moved.status().message(), ")")));
  }
  reports_.push_back(std::move(report));
  if (!replacement) return absl::OkStatus();
  return fs::About(path, fs::WriteNewFile(parent, name, *replacement, 0644));
}

}  // namespace bailiff::workspace
