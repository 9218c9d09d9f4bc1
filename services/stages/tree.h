#ifndef BAILIFF_SERVICES_STAGES_TREE_H_
#define BAILIFF_SERVICES_STAGES_TREE_H_

#include <cstdint>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/handle.h"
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

// An open folder and what lies beneath it, by relative paths. No symlink is
// ever followed: what lies behind one is missing.
class Tree {
 public:
  enum class Lock : uint8_t { kShared, kExclusive };

  static absl::StatusOr<Tree> Open(const std::string& real_path);
  absl::StatusOr<Tree> Subtree(const std::string& path) const;

  Tree(Tree&&) noexcept = default;
  Tree& operator=(Tree&&) noexcept = default;
  ~Tree();

  const std::string& path() const { return path_; }

  // An entry without a type if nothing is there.
  absl::StatusOr<Entry> Inspect(const std::string& path) const;
  // Whether overlayfs shows nothing of the lower folder through this one.
  absl::StatusOr<bool> IsOpaque(const std::string& folder) const;
  absl::StatusOr<Handle> OpenRegular(const std::string& path) const;
  // A regular file's content, or a symlink's text.
  absl::StatusOr<std::string> Read(const std::string& path, size_t limit) const;
  // False also if either cannot be read.
  bool HasSameContent(const std::string& path, const Tree& other) const;

  // These change a folder even if its owner has made it read-only.
  absl::Status MakeFolder(const std::string& path, uint32_t mode) const;
  absl::Status Remove(const std::string& path, bool folder) const;
  absl::Status MoveIn(const Tree& from, const std::string& name,
                      const std::string& path, bool replace) const;
  // However deep it is. It need not exist.
  absl::Status RemoveAll(const std::string& name) const;

  absl::Status SetMode(const std::string& path, uint32_t mode) const;
  // Makes `name` a copy of a regular file or a symlink, with its times and
  // the mode of `entry`.
  absl::Status CopyIn(const Tree& from, const std::string& path,
                      const Entry& entry, const std::string& name,
                      const std::stop_token& stop) const;
  // Whole or not at all, and durable.
  absl::Status Store(const std::string& name, absl::string_view content) const;

  // Makes a regular file or a folder durable, or else the whole file system.
  absl::Status Flush(const std::string& path) const;
  absl::Status FlushAll() const;

  // Both last as long as this object. The first is false if it would wait.
  bool TryLock(Lock kind) const;
  absl::Status AwaitLock(Lock kind) const;

 private:
  class OpenParent;

  Tree(Handle handle, std::string path)
      : handle_(std::move(handle)), path_(std::move(path)) {}

  absl::StatusOr<Handle> OpenAt(const std::string& path, int flags) const;
  absl::Status Check(int64_t result, absl::string_view verb,
                     const std::string& path) const;

  Handle handle_;
  std::string path_;
};

// Now. Every file that changes after this returns gets a later time.
absl::Time DivideFileTimes();

}  // namespace bailiff::stage

#endif  // BAILIFF_SERVICES_STAGES_TREE_H_
