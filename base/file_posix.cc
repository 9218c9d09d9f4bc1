#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

absl::Status PathError(absl::string_view path) {
  if (errno == ENOTDIR) errno = ENOENT;
  return ErrnoError(path);
}

// The kernel would read such a path only as far as the NUL.
absl::Status RefuseNul(const std::string& path) {
  if (path.find('\0') == std::string::npos) return absl::OkStatus();
  return absl::InvalidArgumentError("a path contains a NUL byte");
}

FileType TypeOfMode(mode_t mode) {
  if (S_ISREG(mode)) return FileType::kRegular;
  if (S_ISDIR(mode)) return FileType::kDirectory;
  if (S_ISLNK(mode)) return FileType::kSymlink;
  return S_ISSOCK(mode) ? FileType::kSocket : FileType::kOther;
}

absl::StatusOr<FileInfo> StatAt(int folder, const std::string& path,
                                int flags) {
  RETURN_IF_ERROR(RefuseNul(path));
  struct stat info{};
  if (fstatat(folder, path.c_str(), &info, flags) < 0) return PathError(path);
  return FileInfo{
      .id = {info.st_dev, info.st_ino},
      .type = TypeOfMode(info.st_mode),
      .permissions = info.st_mode & 07777,
      .size = static_cast<uint64_t>(info.st_size),
      .links = info.st_nlink,
      .changed_ns = info.st_ctim.tv_sec * 1'000'000'000 + info.st_ctim.tv_nsec,
      .owner = info.st_uid};
}

}  // namespace

absl::StatusOr<FileInfo> Stat(const std::string& path) {
  return StatAt(AT_FDCWD, path, 0);
}

absl::StatusOr<FileInfo> StatNoFollow(const std::string& path) {
  return StatAt(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
}

absl::StatusOr<FileInfo> Stat(const Handle& file) {
  return StatAt(file.get(), "", AT_EMPTY_PATH);
}

absl::StatusOr<std::string> RealPath(const std::string& path) {
  RETURN_IF_ERROR(RefuseNul(path));
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) == nullptr) return PathError(path);
  return resolved;
}

absl::StatusOr<std::string> ReadLink(const std::string& path) {
  RETURN_IF_ERROR(RefuseNul(path));
  char target[PATH_MAX];
  const ssize_t size = readlink(path.c_str(), target, sizeof target);
  if (size < 0) return PathError(path);
  return std::string(target, size);
}

absl::StatusOr<std::string> CurrentDirectory() {
  char path[PATH_MAX];
  if (getcwd(path, sizeof path) == nullptr) {
    return ErrnoError("the current directory");
  }
  return path;
}

absl::StatusOr<Handle> OpenRegularFile(const std::string& path) {
  RETURN_IF_ERROR(RefuseNul(path));
  Handle file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file.valid()) return PathError(path);
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  if (info.type != FileType::kRegular) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": not a regular file"));
  }
  return file;
}

absl::StatusOr<std::vector<DirectoryEntry>> ListDirectory(
    const std::string& path) {
  RETURN_IF_ERROR(RefuseNul(path));
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()),
                                                   closedir);
  if (folder == nullptr) return PathError(path);
  std::vector<DirectoryEntry> entries;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(folder.get());
    if (entry == nullptr) break;
    std::string name = entry->d_name;
    if (name == "." || name == "..") continue;
    FileType type = TypeOfMode(DTTOIF(entry->d_type));
    if (entry->d_type == DT_UNKNOWN) {
      const auto info = StatAt(dirfd(folder.get()), name, AT_SYMLINK_NOFOLLOW);
      if (info.ok()) type = info->type;
    }
    entries.push_back({std::move(name), type});
  }
  if (errno != 0) return PathError(path);
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  return entries;
}

std::string BirthMark(const std::string& folder) {
  // An overlay would give the folder a new birth at the first write in it.
  if (struct statfs system{}; statfs(folder.c_str(), &system) == 0 &&
                              system.f_type == OVERLAYFS_SUPER_MAGIC) {
    [[maybe_unused]] const int copied_up = chown(folder.c_str(), -1, -1);
  }
  struct statx info{};
  statx(AT_FDCWD, folder.c_str(), 0, STATX_INO | STATX_BTIME, &info);
  if ((info.stx_mask & STATX_BTIME) != 0) {
    return absl::StrCat(info.stx_ino, " ", info.stx_btime.tv_sec, ".",
                        info.stx_btime.tv_nsec);
  }
  // A handle holds the inode's generation.
  alignas(file_handle) char bytes[sizeof(file_handle) + MAX_HANDLE_SZ] = {};
  auto* handle = reinterpret_cast<file_handle*>(bytes);
  handle->handle_bytes = MAX_HANDLE_SZ;
  int mount = 0;
  name_to_handle_at(AT_FDCWD, folder.c_str(), handle, &mount, 0);
  return absl::StrCat(info.stx_ino, " ",
                      absl::string_view(bytes, sizeof bytes));
}

absl::Status MakePrivateDirectories(const std::string& path) {
  RETURN_IF_ERROR(RefuseNul(path));
  const auto make = [&] {
    return mkdir(path.c_str(), 0700) == 0 || errno == EEXIST;
  };
  if (make()) return absl::OkStatus();
  if (errno == ENOENT && DirName(path) != path) {
    RETURN_IF_ERROR(MakePrivateDirectories(std::string(DirName(path))));
    if (make()) return absl::OkStatus();
  }
  return ErrnoError("make the folder ", path);
}

}  // namespace bailiff
