#ifndef BAILIFF_SERVICES_STAGES_LAYERS_H_
#define BAILIFF_SERVICES_STAGES_LAYERS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/path.h"
#include "services/stages/layer_folder.h"
#include "services/stages/manifest.pb.h"

namespace bailiff::stage {

// The host's folder, and what the run wrote over it.
struct OpenLayer {
  // Whether a folder there could not be searched in one of the two.
  bool IsTooDeep(const std::string& path) const;

  LayerFolder lower;
  LayerFolder upper;
};

// A stage's changes, with the folders that they are about.
struct Layers {
  // Fails if one of the host's folders is no longer the one that it was.
  static absl::StatusOr<Layers> Open(const std::string& stage_path,
                                     Manifest manifest);

  const OpenLayer& Of(const Change& change) const {
    return open[change.layer()];
  }
  // As commands see it.
  std::string PathOf(const Change& change) const {
    return JoinPath(manifest.layers(static_cast<int>(change.layer())).path(),
                    change.path());
  }

  Manifest manifest;
  std::vector<OpenLayer> open;
};

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_LAYERS_H_
