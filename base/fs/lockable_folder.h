#ifndef BAILIFF_BASE_FS_LOCKABLE_FOLDER_H_
#define BAILIFF_BASE_FS_LOCKABLE_FOLDER_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/fs/directory.h"

namespace bailiff::fs {

enum class Lock : uint8_t { kShared, kExclusive };

// A folder by which processes take turns. A lock lasts as long as this object.
// Not on Windows.
class LockableFolder : public Directory {
 public:
  static absl::StatusOr<LockableFolder> Open(const std::string& real_path);

  LockableFolder(LockableFolder&&) noexcept = default;
  LockableFolder& operator=(LockableFolder&&) noexcept = default;
  ~LockableFolder();

  const std::string& path() const { return path_; }

  // False if it would wait.
  bool TryLock(Lock kind) const;
  absl::Status AwaitLock(Lock kind) const;

 private:
  LockableFolder(Handle handle, std::string path)
      : Directory(std::move(handle)), path_(std::move(path)) {}

  std::string path_;
};

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_LOCKABLE_FOLDER_H_
