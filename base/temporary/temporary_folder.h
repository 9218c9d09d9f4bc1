#ifndef BAILIFF_BASE_TEMPORARY_TEMPORARY_FOLDER_H_
#define BAILIFF_BASE_TEMPORARY_TEMPORARY_FOLDER_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/host.h"

namespace bailiff {

// A new folder for this user alone. It goes, with all that it holds, when this
// object does.
class TemporaryFolder {
 public:
  // Its name is `prefix` and some random digits.
  static absl::StatusOr<TemporaryFolder> Create(const std::string& parent,
                                                absl::string_view prefix);
  // In the first of `UsualParents` that takes it.
  static absl::StatusOr<TemporaryFolder> Create(const Host& host,
                                                absl::string_view prefix);
  // Best first. /tmp is last, since a sandbox has one of its own.
  static std::vector<std::string> UsualParents(const Host& host);

  TemporaryFolder(TemporaryFolder&& other) noexcept
      : path_(std::exchange(other.path_, "")) {}
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder();

  // A real path.
  const std::string& path() const { return path_; }

  // Makes or replaces a file, and makes its missing parents. A path that leaves
  // the folder, by ".." or through a symlink, is refused.
  absl::Status Write(absl::string_view relative_path, absl::string_view content,
                     uint32_t permissions = 0644) const;

 private:
  explicit TemporaryFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace bailiff

#endif  // BAILIFF_BASE_TEMPORARY_TEMPORARY_FOLDER_H_
