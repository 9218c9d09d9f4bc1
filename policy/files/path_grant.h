#ifndef BAILIFF_POLICY_FILES_PATH_GRANT_H_
#define BAILIFF_POLICY_FILES_PATH_GRANT_H_

#include <cstdint>
#include <string>

#include "base/file.h"

namespace bailiff {

// A file or folder of the host that commands can reach.
struct PathGrant {
  enum class Kind : uint8_t { kRead, kWrite, kSocket, kSymlink };

  Kind kind = Kind::kRead;
  // Where commands see it. No parent is a symlink.
  std::string path;
  // Its real path on the host. For kSymlink, the link's text, as for /bin.
  std::string source;
  // Of `source`. The sandbox refuses to use any other file.
  FileId id;
  bool directory = false;
  // It holds secrets, so it is given only where masks can hide them.
  bool needs_masks = false;
  // The setting or default that grants it, in words.
  std::string why;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_PATH_GRANT_H_
