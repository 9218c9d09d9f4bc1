#ifndef BAILIFF_SERVICES_HELD_WORKSPACE_HELD_H_
#define BAILIFF_SERVICES_HELD_WORKSPACE_HELD_H_

#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/held.pb.h"
#include "policy/files/file_access.h"
#include "runner/redact/redactor.h"
#include "runner/workspace/mask_index.h"

namespace bailiff {

// One call on a workspace's held changes. It asks no guard, and its errors are
// not masked.
struct WorkspaceHeld {
  using Paths = std::vector<std::string>;

  // The real paths that are held at or beneath a request's path.
  absl::StatusOr<Paths> PathsOf(const std::string& named) const;

  absl::StatusOr<v1::ListHeldResponse> List() const;
  absl::StatusOr<v1::ShowHeldResponse> Show(
      const v1::ShowHeldRequest& request) const;

  // `permitted` is from `PathsOf`. They fail if more is held by now.
  absl::StatusOr<v1::AcceptHeldResponse> Accept(
      const v1::AcceptHeldRequest& request, const Paths& permitted) const;
  absl::StatusOr<v1::DiscardHeldResponse> Discard(
      const v1::DiscardHeldRequest& request, const Paths& permitted) const;

  const FileAccess& files;
  MaskIndex& masks;
  Redactor redactor;
  std::stop_token stop;
};

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_HELD_WORKSPACE_HELD_H_
