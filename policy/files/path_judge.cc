#include "policy/files/path_judge.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/changes/change_rules.h"
#include "policy/files/changes/tokens.h"
#include "policy/files/file_view.h"
#include "policy/files/name_rules.h"

namespace bailiff {
namespace {

absl::Status RefuseFor(const std::string& why) {
  return why.empty() ? absl::OkStatus() : absl::PermissionDeniedError(why);
}

// A name that the default hides and that is free stays hidden: only the broker
// can vouch for what comes to be there.
PathRole RoleOnDisk(const FileAccess& files, const FoundCovers& found,
                    const std::string& path) {
  const auto is_shown = [&](const std::string& at) {
    const auto content = ReadContent(at);
    return content.ok() && content->has_value() &&
           IsShown(files, Ledger(files.records_folder()), at, **content);
  };
  return RoleOf(files, found, path, {HasHead, is_shown});
}

// Commands may write the rest of git's files, whatever they hold.
NameClass ClassOf(const PathRole& role, const std::string& path) {
  NameClass name = role.name;
  const bool free =
      role.role == Role::kPointer
          ? StatNoFollow(path)
                    .value_or(FileInfo{.type = FileType::kDirectory})
                    .type == FileType::kDirectory
          : role.role <= Role::kSteps;
  if (free) {
    name.protect = {};
    name.protected_by_default = false;
  }
  return name;
}

// Whether a new HEAD makes git obey files that were ordinary ones when they
// were written.
bool CompletesGitFolder(absl::FunctionRef<bool(const std::string&)> holds) {
  return std::ranges::any_of(kObeyedInGitFolder, holds);
}

}  // namespace

NameClass FileAccess::Classify(const std::string& real_path) const {
  return ClassOf(RoleOnDisk(*this, {}, real_path), real_path);
}

NameClass PathJudge::Classify(const std::string& real_path) const {
  return ClassOf(RoleOnDisk(files_, *found_, real_path), real_path);
}

bool FileAccess::MayPassLater(const std::string& path, bool write) const {
  const FileView::Resolved resolved = view().Resolve(path);
  if (!platform().has_exec_guard ||
      resolved.place.area != FileView::Area::kGrant ||
      resolved.place.grant->kind != PathGrant::Kind::kWrite) {
    return false;
  }
  const FoundCovers none;
  const Ledger ledger(records_folder());
  const PathRole role = ChangeRules(*this, none, ledger).RoleAt(resolved.path);
  return !role.hidden() && !(write && role.role == Role::kFixed);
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
    return name.protect.empty() ? ""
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
  const PathRole role = RoleOnDisk(files_, *found_, path);
  RETURN_IF_ERROR(RefuseFor(WhyHidden(path, role.name)));
  const Ledger ledger(files_.records_folder());
  const ChangeRules rules(files_, *found_, ledger);
  if (!rules.MayHoldTokens(path, role)) return absl::OkStatus();
  const auto content = ReadContent(path);
  if (content.ok() && *content && rules.WithoutTokens(path, role, **content)) {
    return RefuseFor(
        "it holds a token, so only commands can read it, and without that" +
        HowToAllow("read", path));
  }
  return absl::OkStatus();
}

absl::Status PathJudge::CheckEntryVisible(const std::string& path) const {
  const bool suspect = found_->covers.contains(path) ||
                       found_->configs.contains(path) ||
                       MayBeSettingsFile(BaseName(path)) ||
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
      RefuseFor(WhyUnchangeable(path, Classify(path), *place.grant)));
  const PathRole role = RoleOnDisk(files_, *found_, path);
  if (role.role > Role::kHead && role.role <= Role::kSteps) {
    return absl::PermissionDeniedError(
        absl::StrCat("protected by ", role.name.protect));
  }
  return absl::OkStatus();
}

absl::Status PathJudge::CheckEntryChange(const std::string& path) const {
  static const Fragments* const kGits = [] {
    auto* fragments = new Fragments;
    for (const std::string& one : FragmentsOfGit()) fragments->Add(one);
    return fragments;
  }();
  const bool suspect =
      found_->covers.contains(path) || kGits->FoundIn(path) ||
      MayBeSettingsFile(BaseName(path)) ||
      files_.names().OfEntry(DirName(path), BaseName(path), true).any();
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
  if (type == FileType::kDirectory) return absl::OkStatus();
  if (const FoundCovers::Entry* beyond = found_->ReferenceBeneath(path, true);
      beyond != nullptr && type == FileType::kSymlink) {
    return RefuseFor(absl::StrCat("protected by ", beyond->second.why));
  }
  const Role role = RoleOnDisk(files_, *found_, path).role;
  if (role == Role::kPointer ||
      (role == Role::kHead && !HasHead(std::string(DirName(path))) &&
       CompletesGitFolder(holds))) {
    return absl::PermissionDeniedError(
        "it would make a repository whose hooks and config nobody has "
        "checked; use git to make one");
  }
  return absl::OkStatus();
}

}  // namespace bailiff
