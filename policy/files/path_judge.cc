#include "policy/files/path_judge.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/file_view.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/git_repository.h"
#include "policy/files/name_rules.h"
#include "policy/files/wish.h"

namespace bailiff {
namespace {

// Its to-do list can name commands, which `git rebase --continue` runs.
constexpr char kRebaseFolder[] = "rebase-merge";

absl::Status RefuseFor(const std::string& why) {
  return why.empty() ? absl::OkStatus() : absl::PermissionDeniedError(why);
}

// Whether a name that the default hides is visible all the same.
bool IsSpared(const std::string& path,
              const std::vector<std::string>& projects) {
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  if (!info.ok()) return false;
  return info->type == FileType::kDirectory ? IsSparedFolder(path)
                                            : IsAsGitRecords(path, projects);
}

bool IsGitsOwnEntry(const std::string& folder, absl::string_view name) {
  if (absl::EqualsIgnoreCase(name, ".git")) {
    const auto info = StatNoFollow(JoinPath(folder, name));
    return info.ok() && info->type != FileType::kDirectory;
  }
  return absl::EqualsIgnoreCase(BaseName(folder), ".git") ||
         IsGitFolder(folder);
}

bool IsInRebase(absl::string_view path) {
  for (; path.size() > 1; path = DirName(path)) {
    const absl::string_view folder = DirName(path);
    if (absl::EqualsIgnoreCase(BaseName(path), kRebaseFolder) &&
        (absl::EqualsIgnoreCase(BaseName(folder), ".git") ||
         IsGitFolder(std::string(folder)))) {
      return true;
    }
  }
  return false;
}

// Whether the new entry makes git take its folder for a repository, and so
// obey files that were ordinary ones when they were written.
bool CompletesGitFolder(const NameRules& names, const std::string& path,
                        absl::FunctionRef<bool(const std::string&)> holds) {
  const absl::string_view name = BaseName(path);
  if (!IsGitFolderMark(name)) return false;
  const auto has = [&](const char* entry) {
    return absl::EqualsIgnoreCase(entry, name) || holds(entry);
  };
  if (!has("HEAD") || !(has("commondir") || (has("objects") && has("refs")))) {
    return false;
  }
  for (const char* entry :
       {"commondir", "config", "config.worktree", "hooks"}) {
    if (has(entry) &&
        !names.ProtectionOfGitEntry(DirName(path), entry).empty()) {
      return true;
    }
  }
  return has(kRebaseFolder);
}

}  // namespace

NameClass FileAccess::Classify(const std::string& real_path) const {
  NameClass all;

  bool searched = false;
  // There the sandbox covers git's own settings, and none of the default names.
  bool in_dot_git = false;
  for (const absl::string_view name :
       absl::StrSplit(real_path, '/', absl::SkipEmpty())) {
    const absl::string_view path(real_path.data(),
                                 name.data() + name.size() - real_path.data());
    const absl::string_view folder = DirName(path);
    const NameClass one = names().OfEntry(
        folder, name, searched && !in_dot_git && !IsWithin(workspace(), path));
    if (!one.hidden.empty() &&
        !(one.hidden_by_default && IsSpared(std::string(path), projects()))) {
      all.hidden = one.hidden;
      all.hidden_by_default = one.hidden_by_default;
      all.hidden_as_unknown = one.hidden_as_unknown;
      break;
    }
    if (all.protect.empty()) all.protect = one.protect;
    if (all.protect.empty() && searched) {
      const auto why = names().ProtectionOfGitEntry(folder, name);
      if (!why.empty() && IsGitsOwnEntry(std::string(folder), name)) {
        all.protect = why;
      }
    }
    if (IsSkippedFolder(name) || path == home()) searched = false;
    if (std::ranges::count(projects(), path) != 0) searched = true;
    if (absl::EqualsIgnoreCase(name, ".git")) in_dot_git = true;
    if (path == workspace()) in_dot_git = false;
  }
  return all;
}

// A default is lifted by its own name, and a grant of a missing path is
// skipped. Outside the workspace, a folder above that path could be far too
// much.
std::string FileAccess::GrantToWrite(std::string real_path) const {
  const auto is_covered = [&](const std::string& path) {
    const NameClass name = Classify(path);
    return !name.protect.empty() || !name.hidden.empty();
  };
  const bool covered = is_covered(real_path);
  for (std::string folder(DirName(real_path));
       folder != "/" && IsWithin(folder, workspace());
       folder = std::string(DirName(folder))) {
    if (covered ? !is_covered(folder) : StatNoFollow(real_path).ok()) {
      break;
    }
    real_path = folder;
  }
  return real_path;
}

const FoundCovers::Entry* FoundCovers::CoverOver(absl::string_view path) const {
  const Entry* found = nullptr;
  for (; path.size() > 1; path = DirName(path)) {
    const auto entry = covers.find(path);
    if (entry != covers.end() && (found == nullptr || entry->second.hide)) {
      found = &*entry;
    }
  }
  return found;
}

std::string FoundCovers::WhyCovered(absl::string_view path,
                                    bool symlink) const {
  if (const Entry* over = CoverOver(path)) {
    return absl::StrCat(over->second.hide ? "hidden by " : "protected by ",
                        over->second.why);
  }
  for (const auto& [lead, why] : absent) {
    if (IsWithin(path, lead) || (symlink && IsWithin(lead, path))) {
      return absl::StrCat("protected by ", why);
    }
  }
  return "";
}

std::string PathJudge::HowToAllow(absl::string_view field,
                                  absl::string_view path) const {
  return ". To allow it, add: " +
         SpellSetting(field, RelativeTo(path, files_.workspace()));
}

std::string PathJudge::WhyHidden(const std::string& path,
                                 const NameClass& name) const {
  if (!name.hidden.empty()) {
    return absl::StrCat("hidden by ", name.hidden,
                        name.hidden_by_default || name.hidden_as_unknown
                            ? HowToAllow("read", path)
                            : "");
  }
  const FoundCovers::Entry* over = found_->CoverOver(path);
  return over != nullptr && over->second.hide ? found_->WhyCovered(path) : "";
}

std::string PathJudge::WhyUnchangeable(const std::string& path,
                                       const NameClass& name,
                                       const PathGrant& grant) const {
  if (grant.kind == PathGrant::Kind::kWrite) {
    return name.protect.empty() ? found_->WhyCovered(path)
                                : absl::StrCat("protected by ", name.protect);
  }
  if (grant.path == files_.enclosing_repository()) {
    return absl::StrCat(
        "read-only outside the workspace. To change the whole "
        "repository, use: --workspace ",
        PathForUser(grant.path));
  }
  return absl::StrCat("read-only by ", grant.why,
                      HowToAllow("write", files_.GrantToWrite(path)));
}

bool PathJudge::IsPrivate(const FileView::Place& place) {
  return place.area == FileView::Area::kTmp ||
         (place.area == FileView::Area::kHome && place.grant != nullptr);
}

bool PathJudge::IsInProject(const std::string& path) const {
  for (absl::string_view folder = DirName(path);
       IsWithinAny(folder, files_.projects()); folder = DirName(folder)) {
    if (std::ranges::count(files_.projects(), folder) != 0) return true;
    if (IsSkippedFolder(BaseName(folder))) return false;
  }
  return false;
}

FileView::Place PathJudge::PlaceOf(absl::string_view path) const {
  const FileView::Place place = files_.view().PlaceOf(path);
  const bool temp = !files_.platform().has_mounts &&
                    place.area == FileView::Area::kNothing &&
                    IsWithin(path, "/tmp");
  return temp ? FileView::Place{FileView::Area::kTmp} : place;
}

absl::Status PathJudge::CheckVisible(const std::string& path) const {
  const FileView::Place place = PlaceOf(path);
  if (IsPrivate(place)) return absl::OkStatus();
  if (place.area == FileView::Area::kSealed ||
      place.area == FileView::Area::kCache) {
    return absl::PermissionDeniedError(
        "only commands see the private home's settings and your downloads");
  }
  if (place.grant == nullptr) {
    if (files_.view().IsPassage(path)) return absl::OkStatus();
    if (place.area == FileView::Area::kNothing) {
      return absl::PermissionDeniedError(Explain(path).explanation());
    }
    return absl::PermissionDeniedError(
        place.area == FileView::Area::kHome
            ? absl::StrCat("each run has its own home. To reach yours, add: ",
                           SpellSetting("read", path))
            : "each run has its own /dev and /proc");
  }
  return RefuseFor(WhyHidden(path, files_.Classify(path)));
}

absl::Status PathJudge::CheckEntryVisible(const std::string& path) const {
  const bool suspect = found_->covers.contains(path) ||
                       !files_.names()
                            .OfEntry(DirName(path), BaseName(path), true)
                            .hidden.empty();
  return suspect ? CheckVisible(path) : absl::OkStatus();
}

absl::Status PathJudge::CheckChange(const std::string& path) const {
  RETURN_IF_ERROR(CheckVisible(path));
  const FileView::Place place = PlaceOf(path);
  if (IsPrivate(place)) return absl::OkStatus();
  if (place.grant == nullptr) {
    return absl::PermissionDeniedError(
        "a folder that only leads to what the policy grants");
  }
  RETURN_IF_ERROR(
      RefuseFor(WhyUnchangeable(path, files_.Classify(path), *place.grant)));
  if (IsInRebase(path) && IsInProject(path)) {
    return absl::PermissionDeniedError(
        "protected by the default for git's unfinished rebases");
  }
  return absl::OkStatus();
}

absl::Status PathJudge::CheckEntryChange(const std::string& path) const {
  const absl::string_view folder = DirName(path);
  const absl::string_view name = BaseName(path);
  const NameRules& names = files_.names();
  const bool suspect = found_->covers.contains(path) ||
                       names.OfEntry(folder, name, true).any() ||
                       !names.ProtectionOfGitEntry(folder, name).empty() ||
                       absl::EqualsIgnoreCase(name, kRebaseFolder);
  return suspect ? CheckChange(path) : absl::OkStatus();
}

absl::Status PathJudge::CheckRemoval(const std::string& path) const {
  RETURN_IF_ERROR(CheckChange(path));
  const PathGrant* grant = PlaceOf(path).grant;
  if (files_.view().IsPassage(path) ||
      path == (grant == nullptr ? "/tmp" : grant->path)) {
    return absl::PermissionDeniedError(
        "it is or holds the top of what the policy grants, and so cannot be "
        "removed or replaced");
  }
  return absl::OkStatus();
}

absl::Status PathJudge::CheckCreation(
    const std::string& path, FileType type,
    absl::FunctionRef<bool(const std::string&)> holds) const {
  RETURN_IF_ERROR(CheckChange(path));
  if (type == FileType::kSymlink) {
    RETURN_IF_ERROR(RefuseFor(found_->WhyCovered(path, /*symlink=*/true)));
  }
  const NameRules& names = files_.names();
  const bool git_pointer =
      type != FileType::kDirectory &&
      absl::EqualsIgnoreCase(BaseName(path), ".git") &&
      !names.ProtectionOfGitEntry(DirName(path), BaseName(path)).empty();
  if ((git_pointer || CompletesGitFolder(names, path, holds)) &&
      IsInProject(path)) {
    return absl::PermissionDeniedError(
        "it would make a repository whose hooks and config nobody has "
        "checked; use git to make one");
  }
  return absl::OkStatus();
}

}  // namespace bailiff
