#include "services/stages/choice.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "policy/files/git/git_folder.h"

namespace bailiff::stage {

absl::StatusOr<std::vector<bool>> Choose(const Layers& layers,
                                         const std::string& workspace,
                                         const v1::ApplyStageRequest& request) {
  const auto& changes = layers.manifest.changes();
  std::vector<bool> chosen(changes.size(), request.paths().empty());
  for (const std::string& named : request.paths()) {
    const std::string path = CleanPath(JoinPath(workspace, named));
    const absl::string_view git = DotGitAround(path, workspace);
    bool found = false;
    for (int i = 0; !named.empty() && i < changes.size(); ++i) {
      const std::string changed = ToValidUtf8(layers.PathOf(changes[i]));
      found |= IsWithin(changed, path);
      if (IsWithin(changed, git.empty() ? path : git)) chosen[i] = true;
    }
    if (!found) {
      return absl::NotFoundError(absl::StrCat("the stage has no change to '",
                                              EscapeForDisplay(named), "'"));
    }
  }
  for (int i = changes.size() - 1; i >= 0; --i) {
    const auto parent = static_cast<int>(changes[i].parent());
    if (chosen[i] && changes[i].has_parent() &&
        !IsFolder(changes[parent].before())) {
      chosen[parent] = true;
    }
  }
  return chosen;
}

Manifest Remainder(const Manifest& manifest, const std::vector<bool>& applied) {
  Manifest rest = manifest;
  rest.clear_changes();
  std::vector<std::optional<uint32_t>> new_index(applied.size());
  for (int i = 0; i < manifest.changes_size(); ++i) {
    if (applied[i]) continue;
    new_index[i] = rest.changes_size();
    Change& change = *rest.add_changes();
    change = manifest.changes(i);
    if (!change.has_parent()) continue;
    const std::optional<uint32_t> parent = new_index[change.parent()];
    parent ? change.set_parent(*parent) : change.clear_parent();
  }
  return rest;
}

}  // namespace bailiff::stage
