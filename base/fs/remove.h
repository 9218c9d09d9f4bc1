#ifndef BAILIFF_BASE_FS_REMOVE_H_
#define BAILIFF_BASE_FS_REMOVE_H_

// Recursive removal. A symlink is removed, and never followed.

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/fs/directory.h"

namespace bailiff::fs {

// Removes an entry and all that it holds, however deep, and whatever the modes
// of the folders in it. It goes on past what it cannot remove, and returns the
// first error. The entry need not exist.
absl::Status RemoveTree(const Directory& folder, const std::string& name);
// The same, if no parent is a symlink.
absl::Status RemoveTree(const std::string& real_path);
// Tries for half a second: Windows keeps a file for a moment after its last
// user has ended.
absl::Status RemoveTreePatiently(const std::string& real_path);

// An entry that is next to be removed. A folder comes before what it holds.
struct Candidate {
  const Directory& folder;
  const std::string& name;
  const std::string& path;
  const Metadata& metadata;
  // 0 for the top.
  size_t depth;
};

// It has to bound the depth, since each level costs a descriptor.
using RemovalCheck = absl::FunctionRef<absl::Status(const Candidate&)>;

struct Removal {
  uint64_t entries = 0;
  // The first error, and the path that it is about.
  absl::Status status;
  std::string failed_at;
};

// For the user's files: it changes no mode, moves nothing, and stops at the
// first entry that `check` refuses or that cannot be removed. `path` is what to
// call the top.
Removal RemoveChecked(const Directory& folder, const std::string& name,
                      const std::string& path, RemovalCheck check);

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_REMOVE_H_
