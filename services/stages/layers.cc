#include "services/stages/layers.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "runner/workspace/search/search_tree.h"

namespace bailiff::stage {

bool OpenLayer::IsTooDeep(const std::string& path) const {
  return std::max(lower.path().size(), upper.path().size()) + path.size() >=
         workspace::kLongestSearchedPath;
}

absl::StatusOr<Layers> Layers::Open(const std::string& stage_path,
                                    Manifest manifest) {
  Layers layers{std::move(manifest)};
  for (const Layer& layer : layers.manifest.layers()) {
    ASSIGN_OR_RETURN(auto lower, LayerFolder::Open(layer.source()));
    ASSIGN_OR_RETURN(const Entry top, lower.Inspect("."));
    // A device's number need not survive a restart.
    if (top.inode() != layer.inode()) {
      return absl::FailedPreconditionError(absl::StrCat(
          layer.source(), " is no longer the folder that the run was on"));
    }
    const std::string path =
        absl::StrCat(stage_path, "/", layers.open.size(), "/upper");
    ASSIGN_OR_RETURN(auto upper, LayerFolder::Open(path));
    RETURN_IF_ERROR(fs::About(path, upper.top().ChangeMode(".", 0700)));
    layers.open.push_back({std::move(lower), std::move(upper)});
  }
  return layers;
}

}  // namespace bailiff::stage
