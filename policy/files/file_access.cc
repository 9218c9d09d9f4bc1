#include "policy/files/file_access.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/file_access_state.h"

namespace bailiff {

absl::StatusOr<FileAccess> FileAccess::Create(const Policy& policy,
                                              const Host& host,
                                              const std::string& workspace,
                                              absl::string_view owner_key,
                                              absl::string_view kept_set) {
  auto settings = std::make_shared<Settings>();
  RETURN_IF_ERROR(settings->Load(policy, host, workspace));
  settings->kept_set = std::string(kept_set);
  settings->AddPrivateFolders(policy, owner_key);
  if (policy.settings().git().sign_commits()) {
    settings->signing_client =
        JoinPath(settings->state_folder, "signing/bailiff-sign");
  }
  ASSIGN_OR_RETURN(FileView view, settings->MakeView({}));
  return FileAccess(
      std::make_shared<State>(State{std::move(settings), {}, std::move(view)}));
}

absl::StatusOr<FileAccess> FileAccess::With(const v1::FileGrants& more) const {
  if (more.read().empty() && more.write().empty()) return *this;
  ASSIGN_OR_RETURN(std::vector<Wish> added, state_->settings->WishesOf(more));
  added.insert(added.end(), state_->added.begin(), state_->added.end());
  ASSIGN_OR_RETURN(FileView view, state_->settings->MakeView(added));
  return FileAccess(std::make_shared<State>(
      State{state_->settings, std::move(added), std::move(view)}));
}

const std::string& FileAccess::workspace() const {
  return state_->settings->workspace;
}

FileId FileAccess::workspace_id() const {
  return state_->settings->workspace_id;
}

const std::string& FileAccess::home() const { return state_->settings->home; }

const std::vector<PathGrant>& FileAccess::grants() const {
  return state_->view.grants();
}

const FileView& FileAccess::view() const { return state_->view; }

const Variables& FileAccess::mount_variables() const {
  return state_->settings->mount_variables;
}

const Variables& FileAccess::variables() const {
  return state_->settings->variables;
}

const std::vector<std::string>& FileAccess::extra_path() const {
  return state_->settings->extra_path;
}

const NameRules& FileAccess::names() const { return state_->settings->names; }

const std::vector<std::string>& FileAccess::projects() const {
  return state_->settings->projects;
}

const std::string& FileAccess::enclosing_repository() const {
  return state_->settings->enclosing_repository;
}

const std::vector<std::pair<std::string, std::string>>&
FileAccess::stranded_pythons() const {
  return state_->settings->stranded_pythons;
}

UserGitConfig FileAccess::ReadUserGitConfig(const Host& host) const {
  return state_->settings->ReadUserGitConfig(host);
}

const std::string& FileAccess::kept_set() const {
  return state_->settings->kept_set;
}

const std::vector<PathGrant>& FileAccess::widest_grants() const {
  const std::vector<PathGrant>& widest = state_->settings->widest_grants;
  return widest.empty() ? grants() : widest;
}

const std::string& FileAccess::signing_client() const {
  return state_->settings->signing_client;
}

const std::string& FileAccess::state_folder() const {
  return state_->settings->state_folder;
}

const std::string& FileAccess::records_folder() const {
  return state_->settings->records_folder;
}

const std::string& FileAccess::persistent_home() const {
  return state_->settings->persistent_home;
}

bool FileAccess::MayBeWritten(absl::string_view real_path) const {
  const PathGrant* nearest = nullptr;
  for (const PathGrant& grant : widest_grants()) {
    if (grant.kind != PathGrant::Kind::kSymlink &&
        IsWithin(real_path, grant.source) &&
        (nearest == nullptr || IsWithin(grant.source, nearest->source))) {
      nearest = &grant;
    }
  }
  return nearest != nullptr && nearest->kind == PathGrant::Kind::kWrite;
}

bool FileAccess::InWritableArea(absl::string_view real_path) const {
  if (IsWithinAny(real_path, state_->settings->untrusted)) return true;
  const FileView::Place place = state_->view.PlaceOf(real_path);
  if (place.grant == nullptr) return place.area != FileView::Area::kNothing;
  return place.grant->kind == PathGrant::Kind::kWrite;
}

absl::StatusOr<FileAccess::Located> FileAccess::Locate(
    const std::string& path) const {
  FileView::Resolved resolved = state_->view.Resolve(path);
  if (!resolved.info || resolved.place.grant == nullptr) {
    return absl::NotFoundError(absl::StrCat(path, ": no such file"));
  }
  if (const NameClass covered = Classify(resolved.path);
      !covered.hidden.empty()) {
    return absl::PermissionDeniedError(
        absl::StrCat(path, ": hidden by ", covered.hidden));
  }
  std::string host_path =
      FileView::HostPath(*resolved.place.grant, resolved.path);
  return Located{std::move(resolved.path), std::move(host_path),
                 *resolved.info};
}

absl::StatusOr<FileAccess::Located> FileAccess::Reach(
    const std::string& path) const {
  if (platform().has_mounts) return Locate(path);
  const FileView::Resolved resolved = state_->view.Resolve(path);
  if (!resolved.problem.empty()) {
    return absl::InvalidArgumentError(resolved.problem);
  }
  if (!resolved.info) {
    return absl::NotFoundError(absl::StrCat(path, ": no such file"));
  }
  const bool planted = std::ranges::any_of(
      resolved.links,
      [&](const Trail::Link& link) { return InWritableArea(link.path); });
  return Located{resolved.path, resolved.path, *resolved.info, planted};
}

const Platform& FileAccess::platform() const {
  return state_->settings->platform;
}

const std::string& FileAccess::git_root() const {
  return state_->settings->git_root;
}

}  // namespace bailiff
