#ifndef BAILIFF_SERVE_WORKSPACES_H_
#define BAILIFF_SERVE_WORKSPACES_H_

// Which folders a client may work in. A policy's paths and the default masks
// are relative to the workspace, so a free choice would be a way around them.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/bailiff.hpp"
#include "bailiff/policy.h"
#include "bailiff/v1/policy.pb.h"
#include "base/file.h"
#include "base/host.h"

namespace bailiff::serve {

struct Workspace {
  // Without symlinks.
  std::string path;
  FileId id;
  // Masks that keep the server's own in force here.
  v1::Policy carried_over;
};

absl::StatusOr<Workspace> FindWorkspace(const std::string& path);

// What the server was started with.
struct WorkspaceBounds {
  const Workspace& workspace;
  const Policy& policy;
  const Host& host;
  // One that works in `workspace`.
  Runner& runner;
  const std::vector<std::string>& parents;
};

// `wanted` is absolute, or relative to the server's workspace.
absl::StatusOr<Workspace> ChooseWorkspace(const std::string& wanted,
                                          const WorkspaceBounds& server);

// The platform's part. It follows no symlink anywhere in the path, since a
// running command could have put one there after the path was judged.
absl::StatusOr<FileId> IdentifyFolder(const std::string& real_path);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_WORKSPACES_H_
