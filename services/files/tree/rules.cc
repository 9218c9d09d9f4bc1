#include "services/files/tree/rules.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/file_view.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/name_rules.h"
#include "policy/files/wish.h"

namespace bailiff::file_ops {
namespace {

// Its to-do list can name commands, which `git rebase --continue` runs.
constexpr char kRebaseFolder[] = "rebase-merge";

absl::Status CoveredBy(bool hide, absl::string_view why) {
  return absl::PermissionDeniedError(
      absl::StrCat(hide ? "hidden by " : "protected by ", why));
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

Rules::Rules(FileAccess files, std::shared_ptr<const MaskSet> masks)
    : files_(std::move(files)),
      survey_(
          std::static_pointer_cast<const workspace::Survey>(std::move(masks))) {
}

bool Rules::IsPrivate(const FileView::Place& place) {
  return place.area == FileView::Area::kTmp ||
         (place.area == FileView::Area::kHome && place.grant != nullptr);
}

// In the words of `bailiff check --path`, which say how to allow it.
absl::Status Rules::Refusal(const std::string& path) const {
  return absl::PermissionDeniedError(files_.Explain(path).explanation());
}

bool Rules::HasMask(const std::string& path) const {
  return std::ranges::binary_search(survey_->masks, path, {}, &PathMask::path);
}

bool Rules::IsInProject(const std::string& path) const {
  for (absl::string_view folder = DirName(path);
       IsWithinAny(folder, files_.projects()); folder = DirName(folder)) {
    if (std::ranges::count(files_.projects(), folder) != 0) return true;
    if (IsSkippedFolder(BaseName(folder))) return false;
  }
  return false;
}

FileView::Place Rules::PlaceOf(absl::string_view path) const {
  const FileView::Place place = files_.view().PlaceOf(path);
  const bool temp = !files_.platform().has_mounts &&
                    place.area == FileView::Area::kNothing &&
                    IsWithin(path, "/tmp");
  return temp ? FileView::Place{FileView::Area::kTmp} : place;
}

absl::Status Rules::CheckVisible(const std::string& path) const {
  const FileView::Place place = PlaceOf(path);
  if (IsPrivate(place)) return absl::OkStatus();
  if (place.area == FileView::Area::kSealed ||
      place.area == FileView::Area::kCache) {
    return absl::PermissionDeniedError(
        "only commands see the private home's settings and your downloads");
  }
  if (place.grant == nullptr) {
    if (files_.view().IsPassage(path)) return absl::OkStatus();
    if (place.area == FileView::Area::kNothing) return Refusal(path);
    return absl::PermissionDeniedError(
        place.area == FileView::Area::kHome
            ? absl::StrCat("each run has its own home. To reach yours, add: ",
                           SpellSetting("read", path))
            : "each run has its own /dev and /proc");
  }
  const NameClass covered = files_.Classify(path);
  if (!covered.hidden.empty()) {
    if (!covered.hidden_by_default && !covered.hidden_as_unknown)
      return CoveredBy(true, covered.hidden);
    return CoveredBy(
        true, absl::StrCat(
                  covered.hidden, ". To allow it, add: ",
                  SpellSetting("read", RelativeTo(path, files_.workspace()))));
  }
  const std::optional<size_t> mask = survey_->MaskOver(path);
  if (mask && survey_->masks[*mask].hide) {
    return CoveredBy(true, survey_->details[*mask].why);
  }
  return absl::OkStatus();
}

absl::Status Rules::CheckEntryVisible(const std::string& path) const {
  const bool suspect =
      HasMask(path) || !files_.names()
                            .OfEntry(DirName(path), BaseName(path), true)
                            .hidden.empty();
  return suspect ? CheckVisible(path) : absl::OkStatus();
}

absl::Status Rules::CheckChange(const std::string& path) const {
  RETURN_IF_ERROR(CheckVisible(path));
  const FileView::Place place = PlaceOf(path);
  if (IsPrivate(place)) return absl::OkStatus();
  if (place.grant == nullptr) {
    return absl::PermissionDeniedError(
        "a folder that only leads to what the policy grants");
  }
  if (place.grant->kind != PathGrant::Kind::kWrite) {
    return absl::PermissionDeniedError(absl::StrCat(
        "read-only by ", place.grant->why, ". To allow it, add: ",
        SpellSetting("write", RelativeTo(path, files_.workspace()))));
  }
  if (const absl::string_view why = files_.Classify(path).protect;
      !why.empty()) {
    return CoveredBy(false, why);
  }
  if (const std::optional<size_t> mask = survey_->MaskOver(path)) {
    return CoveredBy(false, survey_->details[*mask].why);
  }
  for (const auto& [lead, why] : survey_->absent) {
    if (IsWithin(path, lead)) return CoveredBy(false, why);
  }
  if (IsInRebase(path) && IsInProject(path)) {
    return CoveredBy(false, "the default for git's unfinished rebases");
  }
  return absl::OkStatus();
}

absl::Status Rules::CheckEntryChange(const std::string& path) const {
  const absl::string_view folder = DirName(path);
  const absl::string_view name = BaseName(path);
  const NameRules& names = files_.names();
  const bool suspect = HasMask(path) ||
                       names.OfEntry(folder, name, true).any() ||
                       !names.ProtectionOfGitEntry(folder, name).empty() ||
                       absl::EqualsIgnoreCase(name, kRebaseFolder);
  return suspect ? CheckChange(path) : absl::OkStatus();
}

absl::Status Rules::CheckRemoval(const std::string& path) const {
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

absl::Status Rules::CheckCreation(
    const std::string& path, FileType type,
    absl::FunctionRef<bool(const std::string&)> holds) const {
  RETURN_IF_ERROR(CheckChange(path));
  if (type == FileType::kSymlink) {
    // It would send a protected path that is still missing somewhere else.
    for (const auto& [lead, why] : survey_->absent) {
      if (IsWithin(lead, path)) return CoveredBy(false, why);
    }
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

}  // namespace bailiff::file_ops
