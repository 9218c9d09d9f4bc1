#ifndef BAILIFF_POLICY_FILES_FILE_ACCESS_H_
#define BAILIFF_POLICY_FILES_FILE_ACCESS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "base/host.h"
#include "policy/policy.h"
#include "proto/access.pb.h"

namespace bailiff {

// A file or folder of the host that commands can reach.
struct PathGrant {
  enum class Kind : uint8_t { kRead, kWrite, kSocket, kSymlink };

  Kind kind = Kind::kRead;
  // Where commands see it.
  std::string path;
  // Its real path on the host. For kSymlink, the link's text, as for /bin.
  std::string source;
  // Of `source`. The sandbox refuses to use any other file.
  FileId id;
  bool directory = false;
};

// What a policy's `files` settings mean for one workspace on one host. The
// sandbox adds /proc, /dev, a private /tmp and a private home at the host's
// home path; answers here take those into account. Immutable, cheap to copy.
class FileAccess {
 public:
  static absl::StatusOr<FileAccess> Create(const Policy& policy,
                                           const Host& host,
                                           const std::string& workspace);

  // With what some rules add for one run.
  absl::StatusOr<FileAccess> With(const v1::FileGrants& more) const;

  // The workspace's real path, and its identity when this was made.
  const std::string& workspace() const;
  FileId workspace_id() const;

  // Parents come before what lies beneath them.
  const std::vector<PathGrant>& grants() const;

  // Whether a command could have written the file at this real path, so that it
  // is not to be trusted for its name. Touches no disk.
  bool InWritableArea(absl::string_view real_path) const;

  // Where the host finds what commands see at this absolute path, with symlinks
  // followed as they would be inside. NotFound if commands see nothing of the
  // host's there.
  struct Located {
    std::string real_path;  // As commands see it.
    std::string host_path;  // The same, unless an image is the root.
    FileInfo info;
  };
  absl::StatusOr<Located> Locate(const std::string& path) const;

  // What a command could do with an absolute path, which need not exist.
  v1::PathAccess Explain(const std::string& path) const;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_FILE_ACCESS_H_
