#ifndef BAILIFF_BASE_FS_DIRECTORY_H_
#define BAILIFF_BASE_FS_DIRECTORY_H_

// Bailiff's one way to files in places where a command may have planted
// symlinks, or may be renaming folders. Everything goes by descriptor. Nothing
// follows a symlink or a reparse point, blocks on a FIFO or a device, or knows
// the policy.
//
// On top of this file, resolve.h follows symlinks, new_file.h replaces, copy.h
// copies and remove.h removes.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "base/fs/file.h"
#include "base/handle.h"

namespace bailiff::fs {

struct ListedEntry {
  std::string name;
  FileType type = FileType::kOther;
  uint64_t inode = 0;
};

struct Owner {
  std::string user;
  std::string group;
};

enum class Access : uint8_t {
  kRead,
  kReadWrite,
  // As kReadWrite, but each write goes to the end, whatever its offset.
  kAppend,
};

enum class Overwrite : bool { kNo, kYes };

// An open folder. A `name` is one entry, or "." for the folder itself, and
// never leads out of it. Errors give the cause alone, since only the caller
// knows the path: see `About`.
class Directory {
 public:
  struct Entry {
    // As the folder spells it, where a file system has several spellings.
    std::string name;
    Metadata metadata;
  };

  // Fails if a symlink is on the way.
  static absl::StatusOr<Directory> Open(const std::string& real_path);
  // The same, but makes the missing folders, for this user alone. Its errors do
  // name the path.
  static absl::StatusOr<Directory> Make(const std::string& real_path);
  explicit Directory(Handle handle) : handle_(std::move(handle)) {}

  const Handle& handle() const { return handle_; }
  // Where the host finds it. Empty if it has no path there.
  std::string HostPath() const;

  absl::StatusOr<Entry> Inspect(const std::string& name) const;
  absl::StatusOr<Owner> OwnerOf(const std::string& name) const;
  absl::StatusOr<std::string> ReadLink(const std::string& name) const;
  // In no order. More than `most` entries is ResourceExhausted.
  absl::StatusOr<std::vector<ListedEntry>> List(size_t most = SIZE_MAX) const;
  // Whether the file's own permissions let this user change it.
  absl::Status CheckWritable(const std::string& name) const;

  absl::StatusOr<Directory> OpenDirectory(const std::string& name) const;
  // As `Open` and `Make`, for a path from this folder that has no "..".
  absl::StatusOr<Directory> OpenBeneath(const std::string& path) const;
  absl::StatusOr<Directory> MakeBeneath(absl::string_view path) const;
  // This folder again, for the calls that need the right to list it.
  absl::StatusOr<Handle> OpenForListing() const;
  // Refuses anything but a regular file. `found` gets its metadata.
  absl::StatusOr<File> OpenFile(const std::string& name, Access access,
                                Metadata* found = nullptr) const;

  // These fail if the name is taken. The umask applies.
  absl::Status MakeDirectory(const std::string& name, uint32_t mode) const;
  absl::Status MakePrivateDirectory(const std::string& name) const;
  absl::StatusOr<File> MakeFile(const std::string& name, uint32_t mode) const;
  absl::Status MakeSymlink(const std::string& name,
                           const std::string& text) const;
  absl::Status CopySymlink(const std::string& name, const Directory& to,
                           const std::string& new_name) const;

  // A file that vanishes unless `GiveName` is called. Empty if this file system
  // has none such.
  std::optional<File> MakeUnnamedFile(uint32_t mode) const;
  absl::Status GiveName(const File& unnamed, const std::string& name) const;

  // Unimplemented if `to` is on another file system.
  absl::Status Rename(const std::string& name, const Directory& to,
                      const std::string& new_name, Overwrite overwrite) const;
  // A folder must be empty.
  absl::Status Remove(const std::string& name, FileType type) const;

  // Of this folder, newly made. A file system without modes is no error.
  absl::Status SetMode(uint32_t mode) const;
  // Leaves a symlink alone, and a folder its set-id bits. Not on Windows.
  absl::Status ChangeMode(const std::string& name, uint32_t mode) const;
  absl::Status SetTimes(const std::string& name, const Metadata& like) const;
  // Makes the changes to its entries durable.
  absl::Status Sync() const;
  // The same for all that its file system holds. Not on Windows.
  absl::Status SyncFileSystem() const;

 private:
  Handle handle_;
};

// While this lasts the owner can change the folder, whatever a command has made
// its mode.
class Unlocked {
 public:
  explicit Unlocked(const Directory& folder);
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  const Directory& folder_;
  std::optional<uint32_t> mode_before_;
};

struct Listing {
  uint64_t inode = 0;
  // 0 on Windows, where a command can set it.
  int64_t changed_ns = 0;
  // In no order.
  std::vector<ListedEntry> entries;
};

// For searches, which change nothing: it goes by path, and only the last name
// is sure to be no symlink (NotFound). PermissionDenied unless the folder can
// be both listed and entered.
absl::StatusOr<Listing> ListFolder(const std::string& path);

// The status, with the path before its message.
absl::Status About(absl::string_view path, const absl::Status& status);
template <typename T>
absl::StatusOr<T> About(absl::string_view path, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return About(path, result.status());
}

inline absl::Status NotARegularFile() {
  return absl::FailedPreconditionError("it is not a regular file");
}

inline absl::Status TooManyEntries(size_t most) {
  return absl::ResourceExhaustedError(
      absl::StrCat("the folder has more than ", most, " entries"));
}

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_DIRECTORY_H_
