#ifndef BAILIFF_SERVICES_FILES_DISK_DISK_H_
#define BAILIFF_SERVICES_FILES_DISK_DISK_H_

// The system calls behind file operations. All go by descriptor and one name at
// a time. None follows a symlink or a reparse point, and none blocks on a FIFO
// or a device. Nothing here knows the policy.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/file.h"
#include "base/handle.h"

namespace bailiff::disk {

struct Metadata {
  // Whether it is the same file, untouched since `before`.
  bool IsUnchangedSince(const Metadata& before) const {
    return id == before.id && size == before.size && changed == before.changed;
  }

  FileId id;
  FileType type = FileType::kOther;
  uint32_t mode = 0;
  uint64_t size = 0;
  absl::Time accessed;
  absl::Time modified;
  absl::Time changed;
};

struct Owner {
  std::string user;
  std::string group;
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

enum class Access : uint8_t {
  kRead,
  kReadWrite,
  // As kReadWrite, but each write goes to the end, whatever its offset.
  kAppend,
};

enum class Overwrite : bool { kNo, kYes };

// An open folder. A `name` is one entry, or "." for the folder itself. Errors
// give the cause alone, since only the caller knows the path.
class Directory {
 public:
  struct Entry {
    // As the folder spells it, where a file system has several spellings.
    std::string name;
    Metadata metadata;
  };

  // Fails if a symlink is on the way.
  static absl::StatusOr<Directory> Open(const std::string& real_path);
  explicit Directory(Handle handle) : handle_(std::move(handle)) {}

  // Where the host finds it. Empty if it has no path there.
  std::string HostPath() const;

  absl::StatusOr<Entry> Inspect(const std::string& name) const;
  absl::StatusOr<Owner> OwnerOf(const std::string& name) const;
  absl::StatusOr<std::string> ReadLink(const std::string& name) const;
  // In no order. More than `most` entries is ResourceExhausted.
  absl::StatusOr<std::vector<DirectoryEntry>> List(size_t most) const;
  // Whether the file's own permissions let this user change it.
  absl::Status CheckWritable(const std::string& name) const;

  absl::StatusOr<Directory> OpenDirectory(const std::string& name) const;
  // Refuses anything but a regular file. `found` gets its metadata.
  absl::StatusOr<File> OpenFile(const std::string& name, Access access,
                                Metadata* found = nullptr) const;

  // These fail if the name is taken. The umask applies.
  absl::Status MakeDirectory(const std::string& name, uint32_t mode) const;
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

  // Of the folder itself.
  absl::Status SetMode(uint32_t mode) const;
  absl::Status SetTimes(const std::string& name, const Metadata& like) const;
  // Makes the changes to its entries durable.
  absl::Status Sync() const;

 private:
  Handle handle_;
};

inline absl::Status NotARegularFile() {
  return absl::FailedPreconditionError("it is not a regular file");
}

inline absl::Status TooManyEntries(size_t most) {
  return absl::ResourceExhaustedError(
      absl::StrCat("the folder has more than ", most, " entries"));
}

// Commands have no privileges even where the host is root. While this lives,
// this thread has none either.
class Unprivileged {
 public:
  static absl::StatusOr<Unprivileged> Become();
  Unprivileged(Unprivileged&& other) noexcept
      : dropped_(std::exchange(other.dropped_, 0)) {}
  ~Unprivileged();

 private:
  explicit Unprivileged(uint64_t dropped) : dropped_(dropped) {}

  uint64_t dropped_;
};

}  // namespace bailiff::disk

#endif  // BAILIFF_SERVICES_FILES_DISK_DISK_H_
