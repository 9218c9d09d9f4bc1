#include "policy/files/git/git_folder.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/files/git/git_config.h"
#include "policy/files/wish.h"

namespace bailiff {
namespace {

constexpr size_t kLargestGitPointer = 4096;

bool HasEntry(const std::string& folder, absl::string_view name) {
  return StatNoFollow(JoinPath(folder, name)).ok();
}

}  // namespace

bool IsGitFolder(const std::string& folder) {
  return HasEntry(folder, "HEAD") &&
         (HasEntry(folder, "commondir") ||
          (HasEntry(folder, "objects") && HasEntry(folder, "refs")));
}

bool IsGitFolderMark(absl::string_view name) {
  for (const char* mark : {"HEAD", "commondir", "objects", "refs"}) {
    if (absl::EqualsIgnoreCase(name, mark)) return true;
  }
  return false;
}

absl::string_view DotGitAround(absl::string_view path,
                               absl::string_view workspace) {
  constexpr absl::string_view kName = "/.git";
  for (size_t at =
           path.find(kName, IsWithin(path, workspace) ? workspace.size() : 0);
       at != path.npos; at = path.find(kName, at + 1)) {
    const size_t end = at + kName.size();
    if (end == path.size() || path[end] == '/') return path.substr(0, end);
  }
  return "";
}

bool IsGitIndexPath(absl::string_view path) {
  return BaseName(path) == "index" && path.find("/.git/") != path.npos;
}

absl::string_view GitPointerIn(absl::string_view text,
                               absl::string_view prefix) {
  if (text.size() > kLargestGitPointer) return "";
  while (absl::ConsumeSuffix(&text, "\n") || absl::ConsumeSuffix(&text, "\r")) {
  }
  return absl::ConsumePrefix(&text, prefix) && !absl::StrContains(text, '\0')
             ? text
             : "";
}

std::optional<Trail> FollowGitPointer(const std::string& file,
                                      absl::string_view prefix) {
  const std::string text = ReadFile(file, kLargestGitPointer).value_or("");
  const absl::string_view path = GitPointerIn(text, prefix);
  if (path.empty()) return std::nullopt;
  return FollowTrail(path, DirName(file));
}

std::optional<Trail> GitFolderOf(const std::string& work_tree) {
  Trail trail = FollowTrail(".git", work_tree);
  if (!trail.info) return std::nullopt;
  if (trail.info->type == FileType::kDirectory) return trail;
  return FollowGitPointer(JoinPath(work_tree, ".git"), "gitdir: ");
}

std::string CommonGitFolder(const std::string& git_folder) {
  const auto common = FollowGitPointer(JoinPath(git_folder, "commondir"));
  return common ? common->end : git_folder;
}

std::optional<Trail> OutsideGitFolder(
    const std::string& workspace, const std::vector<std::string>& untrusted) {
  const std::string pointer = JoinPath(workspace, ".git");
  const absl::StatusOr<FileInfo> info = StatNoFollow(pointer);
  if (!info.ok() || info->type != FileType::kRegular) return std::nullopt;
  std::optional<Trail> trail = FollowGitPointer(pointer, "gitdir: ");
  if (!trail || IsWithinAny(trail->end, untrusted) ||
      !IsGitFolder(trail->end)) {
    return std::nullopt;
  }
  const std::string own = trail->end;
  const std::string common = CommonGitFolder(own);
  if (common == own) {
    const auto config = ReadGitConfig(JoinPath(own, "config"));
    const std::string back =
        config.ok() ? config->Value("core", "worktree") : "";
    if (back.empty() || FollowTrail(back, own).end != workspace) {
      return std::nullopt;
    }
    return trail;
  }
  // Its place decides which repository it belongs to, not what it says.
  const auto back = FollowGitPointer(JoinPath(own, "gitdir"));
  if (!back || back->end != pointer ||
      DirName(own) != JoinPath(common, "worktrees") || !IsGitFolder(common)) {
    return std::nullopt;
  }
  trail->end = common;
  trail->info = FollowTrail(common).info;
  return trail;
}

std::optional<std::string> EnclosingWorkTree(const std::string& workspace,
                                             const std::string& home) {
  std::string top = workspace;
  while (top != "/" && !HasEntry(top, ".git")) top = std::string(DirName(top));
  if (top == workspace || IsWithin(home, top) ||
      (DirName(top) == home && absl::StartsWith(BaseName(top), "."))) {
    return std::nullopt;
  }
  // Anybody can make a /tmp/.git.
  const uint32_t owner = Stat(workspace).value_or(FileInfo()).owner;
  for (const std::string& path : {top, JoinPath(top, ".git")}) {
    const absl::StatusOr<FileInfo> info = StatNoFollow(path);
    if (!info.ok() || info->owner != owner ||
        (info->permissions & 01000) != 0) {
      return std::nullopt;
    }
  }
  const std::optional<Trail> git_folder = GitFolderOf(top);
  if (!git_folder || !IsGitFolder(git_folder->end)) return std::nullopt;
  return top;
}

}  // namespace bailiff
