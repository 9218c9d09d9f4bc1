#ifndef BAILIFF_BASE_FILE_H_
#define BAILIFF_BASE_FILE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/host.h"
#include "base/handle.h"

namespace bailiff {

enum class FileType : uint8_t {
  kRegular,
  kDirectory,
  // On Windows a junction too.
  kSymlink,
  kSocket,
  kOther
};

struct FileInfo {
  FileId id;
  FileType type = FileType::kOther;
  // On Windows: 0444, with 0200 unless it is read-only, and 0111 for a folder
  // or a file that ends in .exe, .com, .bat or .cmd.
  uint32_t permissions = 0;
  uint64_t size = 0;
  uint64_t links = 0;
  // When the content or the metadata last changed. No program can set it,
  // except on Windows.
  int64_t changed_ns = 0;
  // 0 on Windows.
  uint32_t owner = 0;

  bool IsProgram() const {
    return type == FileType::kRegular && (permissions & 0111) != 0;
  }
};

// In all of these a missing file, or a parent that is no folder, is NotFound.
absl::StatusOr<FileInfo> Stat(const std::string& path);
absl::StatusOr<FileInfo> StatNoFollow(const std::string& path);
absl::StatusOr<FileInfo> Stat(const Handle& file);
absl::StatusOr<std::string> RealPath(const std::string& path);
absl::StatusOr<std::string> ReadLink(const std::string& path);
absl::StatusOr<std::string> CurrentDirectory();

// Refuses anything but a regular file, so a planted FIFO cannot block it.
absl::StatusOr<Handle> OpenRegularFile(const std::string& path);

// More than `limit` bytes is ResourceExhausted.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit);
absl::StatusOr<std::string> ReadToEnd(const Handle& file, size_t limit);

struct DirectoryEntry {
  std::string name;
  FileType type;
};

// Sorted by name, without "." and "..". Symlinks are listed as such.
absl::StatusOr<std::vector<DirectoryEntry>> ListDirectory(
    const std::string& path);

// Tells a folder from an earlier one at its path, whose inode it may have
// taken. It lasts through a reboot. Empty on Windows.
std::string BirthMark(const std::string& folder);

// Makes the folder and its missing parents, for this user alone.
absl::Status MakePrivateDirectories(const std::string& path);

}  // namespace bailiff

#endif  // BAILIFF_BASE_FILE_H_
