#ifndef BAILIFF_BASE_FS_FILE_H_
#define BAILIFF_BASE_FS_FILE_H_

#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/file.h"
#include "base/handle.h"

namespace bailiff::fs {

struct Metadata {
  // Whether it is the same file, untouched since `before`.
  bool IsUnchangedSince(const Metadata& before) const {
    return id == before.id && size == before.size && changed == before.changed;
  }

  FileId id;
  FileType type = FileType::kOther;
  uint32_t mode = 0;
  uint64_t size = 0;
  uint64_t links = 0;
  absl::Time accessed;
  absl::Time modified;
  absl::Time changed;
  // The device by which overlayfs marks a deleted name.
  bool whiteout = false;
};

// An open regular file.
class File {
 public:
  File() = default;
  explicit File(Handle handle) : handle_(std::move(handle)) {}

  const Handle& handle() const { return handle_; }
  absl::StatusOr<Metadata> Inspect() const;

  // Fills less than the buffer only at the end of the file.
  absl::StatusOr<size_t> ReadAt(uint64_t offset, std::span<char> buffer) const;
  absl::Status WriteAt(uint64_t offset, absl::string_view bytes) const;
  absl::Status Resize(uint64_t size) const;
  absl::Status Sync() const;
  // A reflink. False if the file system has none, and then nothing has changed.
  bool ShareContentOf(const File& other) const;

  absl::Status SetMode(uint32_t mode) const;
  absl::Status SetTimes(const Metadata& like) const;
  // Takes the mode and the access list of the file that this is to replace, and
  // its owners where that is allowed.
  absl::Status TakePermissionsOf(const File& other) const;

  // False if it is locked through another opening. Closing it lets go.
  bool TryLock() const;

 private:
  Handle handle_;
};

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_FILE_H_
