#ifndef BAILIFF_RUNNER_WORKSPACE_FOLDER_H_
#define BAILIFF_RUNNER_WORKSPACE_FOLDER_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "base/handle.h"

namespace bailiff::workspace {

struct Listing {
  struct Entry {
    std::string name;
    FileType type = FileType::kOther;
    uint64_t inode = 0;
  };

  uint64_t inode = 0;
  // 0 on Windows, where a command can set it.
  int64_t changed_ns = 0;
  // In no order.
  std::vector<Entry> entries;
};

// PermissionDenied unless the folder can be both listed and entered. NotFound
// if it is a symlink.
absl::StatusOr<Listing> ListFolder(const std::string& path);

bool CanSearch(const std::string& folder);
// Whether a command could get in, if need be by changing the permissions.
bool CouldEnter(const std::string& folder);
// Whether files there can change without this kernel's knowing.
bool IsOnSharedFileSystem(const std::string& folder);

// An open folder, for changes where commands may have planted symlinks. None is
// ever followed, and a `name` has no slash.
class Folder {
 public:
  static absl::StatusOr<Folder> Open(const std::string& real_path);
  // Makes the missing folders of a relative path, for this user alone.
  absl::StatusOr<Folder> Make(absl::string_view path) const;

  const std::string& path() const { return path_; }
  absl::StatusOr<uint32_t> Permissions() const;
  absl::Status SetPermissions(uint32_t permissions) const;

  // These fail if the name is taken.
  absl::StatusOr<Handle> CreateFile(const std::string& name,
                                    uint32_t permissions) const;
  absl::Status WriteFile(const std::string& name, absl::string_view content,
                         uint32_t permissions) const;
  absl::Status MakeSymlink(const std::string& name,
                           const std::string& text) const;
  absl::Status Rename(const std::string& name, const std::string& to) const;
  // To the same name. Across file systems it copies at most 256 MiB in 10,000
  // files, and removes the original only once the copy is whole. On Windows
  // it fails instead.
  absl::Status MoveTo(const std::string& name, const Folder& to) const;

  absl::Status RemoveFile(const std::string& name) const;
  // Invalid if another process holds the lock. Closing it lets go.
  absl::StatusOr<Handle> OpenLocked(const std::string& name, bool create) const;

 private:
  struct Allowance;

  Folder(Handle handle, std::string path)
      : handle_(std::move(handle)), path_(std::move(path)) {}

  absl::StatusOr<Folder> Child(const std::string& name) const;
  absl::StatusOr<Listing> List() const;
  absl::Status Copy(const std::string& name, const Folder& to, Allowance& left,
                    int depth) const;
  absl::Status CopyFile(const std::string& name, const Folder& to,
                        Allowance& left) const;
  absl::Status RemoveAll(const std::string& name, int depth) const;
  absl::Status Check(int result, absl::string_view verb,
                     const std::string& name) const;

  Handle handle_;
  std::string path_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_FOLDER_H_
