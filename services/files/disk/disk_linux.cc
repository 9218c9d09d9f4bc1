#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "services/files/disk/disk.h"

namespace bailiff::disk {
namespace {

constexpr char kAccessList[] = "system.posix_acl_access";

absl::Status LastError() {
  const int error = errno;
  absl::StatusCode code = absl::ErrnoToStatusCode(error);
  if (error == EXDEV) code = absl::StatusCode::kUnimplemented;
  if (error == EFBIG) code = absl::StatusCode::kResourceExhausted;
  return {code, std::generic_category().message(error)};
}

absl::Status Checked(int64_t result) {
  return result < 0 ? LastError() : absl::OkStatus();
}

// Only what Bailiff has just made gets a mode, so these two errors mean a file
// system that has none, such as FAT.
absl::Status CheckedModeChange(int result) {
  return Checked(result < 0 && (errno == EPERM || errno == ENOTSUP) ? 0
                                                                    : result);
}

absl::StatusOr<Handle> OpenAt(int folder, const char* name, int flags,
                              uint32_t mode = 0) {
  Handle handle(openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC, mode));
  if (!handle.valid()) return LastError();
  return handle;
}

// For the calls that take no O_PATH descriptor.
std::string ProcPath(const Handle& handle) {
  return absl::StrCat("/proc/self/fd/", handle.get());
}

FileType TypeOfMode(mode_t mode) {
  if (S_ISREG(mode)) return FileType::kRegular;
  if (S_ISDIR(mode)) return FileType::kDirectory;
  if (S_ISLNK(mode)) return FileType::kSymlink;
  return S_ISSOCK(mode) ? FileType::kSocket : FileType::kOther;
}

Metadata ToMetadata(const struct stat& info) {
  return {.id = {info.st_dev, info.st_ino},
          .type = TypeOfMode(info.st_mode),
          .mode = info.st_mode & 07777,
          .size = static_cast<uint64_t>(info.st_size),
          .accessed = absl::TimeFromTimespec(info.st_atim),
          .modified = absl::TimeFromTimespec(info.st_mtim),
          .changed = absl::TimeFromTimespec(info.st_ctim)};
}

absl::StatusOr<struct stat> StatAt(const Handle& folder, const char* name) {
  struct stat info{};
  RETURN_IF_ERROR(Checked(
      fstatat(folder.get(), name, &info, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)));
  return info;
}

std::array<timespec, 2> TimesOf(const Metadata& like) {
  return {absl::ToTimespec(like.accessed), absl::ToTimespec(like.modified)};
}

// Changes this thread's effective capabilities, and returns the old ones.
absl::StatusOr<uint64_t> ExchangeCapabilities(uint64_t wanted) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct sets[2]{};
  RETURN_IF_ERROR(CheckCall(syscall(SYS_capget, &header, sets), "capget"));
  const uint64_t old = uint64_t{sets[1].effective} << 32 | sets[0].effective;
  if (old == wanted) return old;
  sets[0].effective = static_cast<uint32_t>(wanted);
  sets[1].effective = static_cast<uint32_t>(wanted >> 32);
  RETURN_IF_ERROR(CheckCall(syscall(SYS_capset, &header, sets), "capset"));
  return old;
}

}  // namespace

absl::StatusOr<Metadata> File::Inspect() const {
  struct stat info{};
  RETURN_IF_ERROR(Checked(fstat(handle_.get(), &info)));
  return ToMetadata(info);
}

absl::StatusOr<size_t> File::ReadAt(uint64_t offset,
                                    std::span<char> buffer) const {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(handle_.get(), buffer.data() + filled, buffer.size() - filled,
              static_cast<off_t>(offset + filled)));
    if (count < 0) return LastError();
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

absl::Status File::WriteAt(uint64_t offset, absl::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pwrite(
        handle_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count < 0) return LastError();
    bytes.remove_prefix(count);
    offset += count;
  }
  return absl::OkStatus();
}

absl::Status File::Resize(uint64_t size) const {
  return Checked(ftruncate(handle_.get(), static_cast<off_t>(size)));
}

absl::Status File::Sync() const { return Checked(fsync(handle_.get())); }

absl::Status File::SetMode(uint32_t mode) const {
  return CheckedModeChange(fchmod(handle_.get(), mode));
}

absl::Status File::SetTimes(const Metadata& like) const {
  return Checked(futimens(handle_.get(), TimesOf(like).data()));
}

absl::Status File::TakePermissionsOf(const File& other) const {
  ASSIGN_OR_RETURN(const struct stat old, StatAt(other.handle_, ""));
  // As after any write, the set-id bits go.
  mode_t mode = old.st_mode & 0777;
  // Another group must not inherit what the old one was allowed.
  if (fchown(handle_.get(), -1, old.st_gid) < 0) mode &= ~070 | mode << 3;
  char list[4096];
  const ssize_t size =
      fgetxattr(other.handle_.get(), kAccessList, list, sizeof list);
  if (size > 0) {
    RETURN_IF_ERROR(
        Checked(fsetxattr(handle_.get(), kAccessList, list, size, 0)));
  } else {
    fremovexattr(handle_.get(), kAccessList);
  }
  return SetMode(mode);
}

bool File::TryLock() const {
  return flock(handle_.get(), LOCK_EX | LOCK_NB) == 0;
}

absl::StatusOr<Directory> Directory::Open(const std::string& real_path) {
  open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
               .resolve = RESOLVE_NO_SYMLINKS};
  Handle whole(
      syscall(SYS_openat2, AT_FDCWD, real_path.c_str(), &how, sizeof how));
  if (whole.valid()) return Directory(std::move(whole));
  // The same step by step, since some containers refuse that call.
  ASSIGN_OR_RETURN(Handle root, OpenAt(AT_FDCWD, "/", O_PATH | O_DIRECTORY));
  Directory folder(std::move(root));
  for (const absl::string_view name :
       absl::StrSplit(real_path, '/', absl::SkipEmpty())) {
    ASSIGN_OR_RETURN(folder, folder.OpenDirectory(std::string(name)));
  }
  return folder;
}

std::string Directory::HostPath() const {
  std::string path = bailiff::ReadLink(ProcPath(handle_)).value_or("");
  const absl::StatusOr<FileInfo> there = StatNoFollow(path);
  const absl::StatusOr<FileInfo> own = Stat(handle_);
  return there.ok() && own.ok() && there->id == own->id ? path : "";
}

absl::StatusOr<Directory::Entry> Directory::Inspect(
    const std::string& name) const {
  ASSIGN_OR_RETURN(const struct stat info,
                   StatAt(handle_, name == "." ? "" : name.c_str()));
  return Entry{name, ToMetadata(info)};
}

absl::StatusOr<Owner> Directory::OwnerOf(const std::string& name) const {
  ASSIGN_OR_RETURN(const struct stat info,
                   StatAt(handle_, name == "." ? "" : name.c_str()));
  return Owner{absl::StrCat(info.st_uid), absl::StrCat(info.st_gid)};
}

absl::StatusOr<std::string> Directory::ReadLink(const std::string& name) const {
  char text[PATH_MAX];
  const ssize_t size =
      readlinkat(handle_.get(), name.c_str(), text, sizeof text);
  if (size < 0 && errno == EINVAL) {
    return absl::AbortedError("it is no longer a symlink");
  }
  RETURN_IF_ERROR(Checked(size));
  return std::string(text, size);
}

absl::StatusOr<std::vector<DirectoryEntry>> Directory::List(size_t most) const {
  ASSIGN_OR_RETURN(const Handle folder,
                   OpenAt(handle_.get(), ".", O_RDONLY | O_DIRECTORY));
  std::vector<DirectoryEntry> entries;
  alignas(dirent64) char buffer[32 << 10];
  while (entries.size() <= most) {
    const ssize_t size =
        getdents64(folder.get(), buffer, sizeof buffer - sizeof(dirent64));
    if (size < 0) return LastError();
    if (size == 0) return entries;
    for (ssize_t at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(buffer + at);
      at += entry.d_reclen;
      const absl::string_view name = entry.d_name;
      if (name == "." || name == "..") continue;
      mode_t mode = DTTOIF(entry.d_type);
      if (entry.d_type == DT_UNKNOWN) {
        const auto info = StatAt(handle_, entry.d_name);
        if (info.ok()) mode = info->st_mode;
      }
      entries.push_back({std::string(name), TypeOfMode(mode)});
    }
  }
  return TooManyEntries(most);
}

absl::Status Directory::CheckWritable(const std::string& name) const {
  return Checked(faccessat(handle_.get(), name.c_str(), W_OK,
                           AT_EACCESS | AT_SYMLINK_NOFOLLOW));
}

absl::StatusOr<Directory> Directory::OpenDirectory(
    const std::string& name) const {
  ASSIGN_OR_RETURN(Handle child,
                   OpenAt(handle_.get(), name.c_str(), O_PATH | O_DIRECTORY));
  return Directory(std::move(child));
}

absl::StatusOr<File> Directory::OpenFile(const std::string& name, Access access,
                                         Metadata* found) const {
  const int flags = (access == Access::kRead ? O_RDONLY : O_RDWR) |
                    (access == Access::kAppend ? O_APPEND : 0);
  ASSIGN_OR_RETURN(Handle handle, OpenAt(handle_.get(), name.c_str(),
                                         flags | O_NONBLOCK | O_NOCTTY));
  File file(std::move(handle));
  ASSIGN_OR_RETURN(const Metadata metadata, file.Inspect());
  if (metadata.type != FileType::kRegular) return NotARegularFile();
  if (found != nullptr) *found = metadata;
  return file;
}

absl::Status Directory::MakeDirectory(const std::string& name,
                                      uint32_t mode) const {
  return Checked(mkdirat(handle_.get(), name.c_str(), mode));
}

absl::StatusOr<File> Directory::MakeFile(const std::string& name,
                                         uint32_t mode) const {
  ASSIGN_OR_RETURN(Handle handle, OpenAt(handle_.get(), name.c_str(),
                                         O_RDWR | O_CREAT | O_EXCL, mode));
  return File(std::move(handle));
}

absl::Status Directory::MakeSymlink(const std::string& name,
                                    const std::string& text) const {
  return Checked(symlinkat(text.c_str(), handle_.get(), name.c_str()));
}

absl::Status Directory::CopySymlink(const std::string& name,
                                    const Directory& to,
                                    const std::string& new_name) const {
  ASSIGN_OR_RETURN(const std::string text, ReadLink(name));
  return to.MakeSymlink(new_name, text);
}

std::optional<File> Directory::MakeUnnamedFile(uint32_t mode) const {
  absl::StatusOr<Handle> handle =
      OpenAt(handle_.get(), ".", O_RDWR | O_TMPFILE, mode);
  if (!handle.ok()) return std::nullopt;
  return File(*std::move(handle));
}

absl::Status Directory::GiveName(const File& unnamed,
                                 const std::string& name) const {
  return Checked(linkat(AT_FDCWD, ProcPath(unnamed.handle()).c_str(),
                        handle_.get(), name.c_str(), AT_SYMLINK_FOLLOW));
}

absl::Status Directory::Rename(const std::string& name, const Directory& to,
                               const std::string& new_name,
                               Overwrite overwrite) const {
  const auto rename = [&](unsigned flags) {
    return renameat2(handle_.get(), name.c_str(), to.handle_.get(),
                     new_name.c_str(), flags);
  };
  if (overwrite == Overwrite::kYes) return Checked(rename(0));
  const int result = rename(RENAME_NOREPLACE);
  if (result == 0 || errno != EINVAL) return Checked(result);
  // Some file systems do not know the flag.
  if (to.Inspect(new_name).ok()) return absl::AlreadyExistsError("File exists");
  return Checked(rename(0));
}

absl::Status Directory::Remove(const std::string& name, FileType type) const {
  return Checked(unlinkat(handle_.get(), name.c_str(),
                          type == FileType::kDirectory ? AT_REMOVEDIR : 0));
}

absl::Status Directory::SetMode(uint32_t mode) const {
  return CheckedModeChange(chmod(ProcPath(handle_).c_str(), mode));
}

absl::Status Directory::SetTimes(const std::string& name,
                                 const Metadata& like) const {
  return Checked(utimensat(handle_.get(), name.c_str(), TimesOf(like).data(),
                           AT_SYMLINK_NOFOLLOW));
}

absl::Status Directory::Sync() const {
  const absl::StatusOr<Handle> folder =
      OpenAt(handle_.get(), ".", O_RDONLY | O_DIRECTORY);
  // A folder that can be written and not read cannot be synced, and nor can one
  // on some file systems.
  if (absl::IsPermissionDenied(folder.status())) return absl::OkStatus();
  RETURN_IF_ERROR(folder.status());
  if (fsync(folder->get()) == 0 || errno == EINVAL) return absl::OkStatus();
  return LastError();
}

absl::StatusOr<Unprivileged> Unprivileged::Become() {
  ASSIGN_OR_RETURN(const uint64_t dropped, ExchangeCapabilities(0));
  return Unprivileged(dropped);
}

Unprivileged::~Unprivileged() {
  if (dropped_ != 0) ExchangeCapabilities(dropped_).IgnoreError();
}

}  // namespace bailiff::disk
