#include "serve/workspaces.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/file_access.h"
#include "policy/files/name_rules.h"
#include "policy/files/path_pattern.h"
#include "runner/workspace/mask_index.h"

namespace bailiff::serve {
namespace {

using Patterns = google::protobuf::RepeatedPtrField<std::string>;

absl::Status NotAWorkspace(absl::string_view path, absl::string_view why) {
  return absl::PermissionDeniedError(
      absl::StrCat(path, " cannot be a workspace: ", why));
}

bool IsRelative(absl::string_view pattern) {
  return !IsAbsolute(pattern) && pattern != "~" &&
         !absl::StartsWith(pattern, "~/");
}

// Where commands can write the whole workspace, they can put any program at
// such a path already.
bool HasRelativeMayRun(const v1::Policy& policy) {
  if (!policy.files().read_only_workspace() &&
      policy.files().protect().empty()) {
    return false;
  }
  return std::ranges::any_of(policy.rule(), [](const v1::Rule& rule) {
    return std::ranges::any_of(rule.may_run(), [](const std::string& entry) {
      return absl::StrContains(entry, '/') && IsRelative(entry);
    });
  });
}

// Whether the policy grants something that would be elsewhere in another
// workspace.
bool HasRelativeGrant(const v1::Policy& policy) {
  std::vector<const Patterns*> grants = {&policy.files().read(),
                                         &policy.files().write(),
                                         &policy.files().socket()};
  for (const v1::Rule& rule : policy.rule()) {
    grants.insert(grants.end(), {&rule.files().read(), &rule.files().write()});
  }
  return HasRelativeMayRun(policy) ||
         std::ranges::any_of(grants, [](const Patterns* patterns) {
           return std::ranges::any_of(*patterns, IsRelative);
         });
}

// The default masks know git's folders and tools' settings by their names,
// which cannot be seen from inside them.
absl::Status CheckOrdinaryFolders(const std::string& path,
                                  absl::string_view top) {
  for (std::string folder = path; folder != top;
       folder = std::string(DirName(folder))) {
    if (absl::StartsWith(BaseName(folder), ".")) {
      return NotAWorkspace(path, absl::StrCat("the name ", BaseName(folder),
                                              " starts with a dot"));
    }
    if (Stat(JoinPath(folder, "HEAD")).ok() &&
        Stat(JoinPath(folder, "refs")).ok()) {
      return NotAWorkspace(
          path, absl::StrCat(folder, " is one of git's own folders"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckSubfolder(const std::string& path,
                            const WorkspaceBounds& server) {
  RETURN_IF_ERROR(CheckOrdinaryFolders(path, server.workspace.path));
  if (HasRelativeGrant(server.policy.settings())) {
    return NotAWorkspace(
        path, "the server's policy grants paths relative to its own workspace");
  }
  v1::CheckPathRequest request;
  request.set_path(path);
  ASSIGN_OR_RETURN(const v1::PathAccess access,
                   server.runner.CheckPath(request));
  if (access.readable() &&
      (access.writable() ||
       server.policy.settings().files().read_only_workspace())) {
    return absl::OkStatus();
  }
  return NotAWorkspace(path, access.explanation());
}

// The server's patterns, tied to its own workspace, and its present masks
// beneath `path`. Those also cover what a masked symlink or a git setting
// outside `path` leads to.
absl::StatusOr<v1::FilePolicy> MasksToCarryOver(const std::string& path,
                                                const WorkspaceBounds& server) {
  v1::FilePolicy carried;
  const std::string home = AsLiteralPattern(server.workspace.path);
  const v1::FilePolicy& files = server.policy.settings().files();
  for (const std::string& pattern : files.hide()) {
    if (IsRelative(pattern)) carried.add_hide(JoinPath(home, pattern));
  }
  for (const std::string& pattern : files.protect()) {
    if (IsRelative(pattern)) carried.add_protect(JoinPath(home, pattern));
  }
  ASSIGN_OR_RETURN(
      const FileAccess access,
      FileAccess::Create(server.policy, server.host, server.workspace.path));
  ASSIGN_OR_RETURN(const std::unique_ptr<MaskIndex> index,
                   MaskIndex::Create(access, server.host));
  ASSIGN_OR_RETURN(const std::shared_ptr<const MaskSet> present,
                   index->Current());
  for (const auto& [covered, cover] : present->covers) {
    // A name that is protected by default is so there too, and less strictly.
    const bool by_default = !cover.hide && !cover.by_reference() &&
                            access.Classify(covered).protected_by_default;
    if (!IsWithin(covered, path) || by_default) continue;
    *(cover.hide ? carried.add_hide() : carried.add_protect()) =
        AsLiteralPattern(covered);
  }
  return carried;
}

bool IsWorkspaceParent(absl::string_view folder,
                       const WorkspaceBounds& server) {
  return std::ranges::any_of(server.parents, [&](const std::string& parent) {
    return RealPath(parent).value_or("") == folder;
  });
}

}  // namespace

absl::StatusOr<Workspace> FindWorkspace(const std::string& path) {
  Workspace workspace;
  ASSIGN_OR_RETURN(workspace.path, RealPath(path));
  ASSIGN_OR_RETURN(workspace.id, IdentifyFolder(workspace.path));
  return workspace;
}

absl::StatusOr<Workspace> ChooseWorkspace(const std::string& wanted,
                                          const WorkspaceBounds& server) {
  if (wanted.empty()) return server.workspace;
  if (absl::StrContains(wanted, '\0')) {
    return absl::InvalidArgumentError("the workspace has a NUL in its name");
  }
  const std::string& home = server.workspace.path;
  absl::StatusOr<Workspace> found = FindWorkspace(JoinPath(home, wanted));
  // Outside the bounds, the answer does not tell what exists.
  const std::string path =
      found.ok() ? found->path : CleanPath(JoinPath(home, wanted));
  if (found.ok() && path == home) return server.workspace;
  const bool inside = IsWithin(path, home);
  if (!inside && !IsWorkspaceParent(DirName(path), server)) {
    return NotAWorkspace(wanted,
                         "it is neither in the server's workspace nor directly "
                         "in a folder named by --workspaces-in");
  }
  RETURN_IF_ERROR(found.status());
  RETURN_IF_ERROR(inside ? CheckSubfolder(path, server)
                         : CheckOrdinaryFolders(path, DirName(path)));
  if (inside || IsWithin(home, path)) {
    ASSIGN_OR_RETURN(v1::FilePolicy masks, MasksToCarryOver(path, server));
    if (masks.ByteSizeLong() > 0)
      *found->carried_over.mutable_files() = std::move(masks);
  }
  // Its neighbours are other clients'.
  if (!inside && server.policy.settings().files().enclosing_repository()) {
    found->carried_over.mutable_files()->set_enclosing_repository(false);
  }
  return found;
}

}  // namespace bailiff::serve
