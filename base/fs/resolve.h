#ifndef BAILIFF_BASE_FS_RESOLVE_H_
#define BAILIFF_BASE_FS_RESOLVE_H_

// The one loop that follows symlinks. It reads a path as the kernel does, and
// leaves each step to a cursor, which knows one tree of files: the host's, or
// the one that commands see.

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::fs {

// The kernel's limit for one path.
inline constexpr int kMostSymlinks = 40;

// The names of a path that are still to be looked up.
class PendingNames {
 public:
  // Skips "." and empty names. The result lasts until the next change.
  std::optional<absl::string_view> Next();
  bool empty() const;
  void Prepend(absl::string_view path);

 private:
  std::string rest_;
  size_t position_ = 0;
};

// A place in a tree of files. An error from any step ends the resolution.
class Cursor {
 public:
  // The text of a symlink that is to be followed, or else nothing.
  using Link = absl::StatusOr<std::optional<std::string>>;

  virtual ~Cursor() = default;

  // Goes to where an absolute path starts, and returns what is left of it.
  virtual absl::StatusOr<std::string> ToStartOf(absl::string_view path) = 0;
  virtual absl::Status ToParent(PendingNames& rest) = 0;
  // Goes to an entry. If it returns a link, it stays in the link's folder.
  virtual Link ToChild(absl::string_view name, const PendingNames& rest) = 0;
};

// Leads the cursor along a path. A relative one starts where the cursor is.
// More than `kMostSymlinks` links is FailedPrecondition.
absl::Status Resolve(absl::string_view path, Cursor& cursor);

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_RESOLVE_H_
