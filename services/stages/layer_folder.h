#ifndef BAILIFF_SERVICES_STAGES_LAYER_FOLDER_H_
#define BAILIFF_SERVICES_STAGES_LAYER_FOLDER_H_

#include <cstdint>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/fs/copy.h"
#include "base/fs/directory.h"
#include "services/stages/manifest.pb.h"

namespace bailiff::stage {

inline bool Exists(const Entry& entry) {
  return entry.type() != v1::StagedFile::TYPE_UNSPECIFIED;
}
inline bool IsFolder(const Entry& entry) {
  return entry.type() == v1::StagedFile::FOLDER;
}
inline bool IsRegular(const Entry& entry) {
  return entry.type() == v1::StagedFile::REGULAR;
}

// As in `Entry`, for a real path. Empty for any other file.
std::string GistAt(const std::string& path);

// One side of an overlay, in a manifest's terms: relative paths and `Entry`.
// What lies behind a symlink is missing.
class LayerFolder {
 public:
  static absl::StatusOr<LayerFolder> Open(const std::string& real_path);

  const std::string& path() const { return path_; }
  const fs::Directory& top() const { return top_; }

  // An entry without a type if nothing is there.
  absl::StatusOr<Entry> Inspect(const std::string& path) const;
  // Whether overlayfs shows nothing of the lower folder through this one.
  absl::StatusOr<bool> IsOpaque(const std::string& folder) const;
  // A regular file's content, or a symlink's text.
  absl::StatusOr<std::string> Read(const std::string& path, size_t limit) const;
  // False also if either cannot be read.
  bool HasSameContent(const std::string& path, const LayerFolder& other) const;
  // Copies the regular file or symlink that `entry` records, with that mode.
  absl::Status CopyOut(const std::string& path, const Entry& entry,
                       const fs::Destination& to, fs::Durable durable,
                       const std::stop_token& stop) const;

  // These change a folder even if its owner has made it read-only.
  absl::Status MakeFolder(const std::string& path, uint32_t mode) const;
  absl::Status Remove(const std::string& path, bool folder) const;
  absl::Status MoveIn(const fs::Directory& from, const std::string& name,
                      const std::string& path, fs::Overwrite overwrite) const;

  absl::Status SetMode(const std::string& path, uint32_t mode) const;

 private:
  LayerFolder(fs::Directory top, std::string path)
      : top_(std::move(top)), path_(std::move(path)) {}

  // Calls `use(parent, name)`. An error names the path.
  template <typename Use>
  auto At(const std::string& path, Use use) const
      -> decltype(use(std::declval<const fs::Directory&>(), path));
  absl::StatusOr<fs::File> OpenRegular(const std::string& path) const;

  fs::Directory top_;
  std::string path_;
};

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_LAYER_FOLDER_H_
