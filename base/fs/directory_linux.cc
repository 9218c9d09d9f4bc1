#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/fs/directory.h"
#include "base/fs/linux_calls.h"
#include "base/status_macros.h"

namespace bailiff::fs {
namespace {

// The kernel would take these for a path, or stop reading at the NUL.
absl::Status CheckName(const std::string& name) {
  if (name != ".." && !absl::StrContains(name, '/') &&
      !absl::StrContains(name, '\0')) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("the name leads out of its folder");
}

absl::StatusOr<Handle> OpenAt(const Handle& folder, const std::string& name,
                              int flags, uint32_t mode = 0) {
  RETURN_IF_ERROR(CheckName(name));
  Handle handle(
      openat(folder.get(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, mode));
  if (!handle.valid()) return LastError();
  return handle;
}

absl::StatusOr<struct stat> StatAt(const Handle& folder,
                                   const std::string& name) {
  RETURN_IF_ERROR(CheckName(name));
  struct stat info{};
  // An empty name, unlike ".", needs no right to enter the folder.
  RETURN_IF_ERROR(Checked(fstatat(folder.get(), name == "." ? "" : name.c_str(),
                                  &info, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)));
  return info;
}

// A short cut for `OpenNameByName`. Some containers refuse it.
Handle OpenAtOnce(int from, const std::string& path) {
  if (absl::StrContains(path, '\0') || absl::StrContains(path, "..")) return {};
  open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
               .resolve = RESOLVE_NO_SYMLINKS};
  if (from != AT_FDCWD) how.resolve |= RESOLVE_BENEATH;
  return Handle(static_cast<int>(
      syscall(SYS_openat2, from, path.c_str(), &how, sizeof how)));
}

absl::StatusOr<Directory> OpenNameByName(Handle from, absl::string_view path) {
  Directory folder(std::move(from));
  for (const absl::string_view name :
       absl::StrSplit(path, '/', absl::SkipEmpty())) {
    ASSIGN_OR_RETURN(folder, folder.OpenDirectory(std::string(name)));
  }
  return folder;
}

absl::StatusOr<std::vector<ListedEntry>> ReadEntries(const Handle& folder,
                                                     size_t most) {
  std::vector<ListedEntry> entries;
  alignas(dirent64) char buffer[32 << 10];
  while (entries.size() <= most) {
    const ssize_t size = syscall(SYS_getdents64, folder.get(), buffer,
                                 sizeof buffer - sizeof(dirent64));
    if (size < 0) return LastError();
    if (size == 0) return entries;
    for (ssize_t at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(buffer + at);
      at += entry.d_reclen;
      std::string name = entry.d_name;
      if (name == "." || name == "..") continue;
      mode_t mode = DTTOIF(entry.d_type);
      if (entry.d_type == DT_UNKNOWN) {
        if (const auto info = StatAt(folder, name); info.ok()) {
          mode = info->st_mode;
        }
      }
      entries.push_back({std::move(name), TypeOfMode(mode), entry.d_ino});
    }
  }
  return TooManyEntries(most);
}

}  // namespace

absl::StatusOr<Listing> ListFolder(const std::string& path) {
  const Handle folder(
      open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat info{};
  // Looking up "." shows that the folder can be entered too.
  if (!folder.valid() || fstatat(folder.get(), ".", &info, 0) < 0) {
    if (errno == ENOTDIR || errno == ELOOP || errno == ESTALE) errno = ENOENT;
    return ErrnoError("list ", path);
  }
  ASSIGN_OR_RETURN(auto entries, About(path, ReadEntries(folder, SIZE_MAX)));
  return Listing{info.st_ino,
                 info.st_ctim.tv_sec * 1'000'000'000 + info.st_ctim.tv_nsec,
                 std::move(entries)};
}

absl::StatusOr<Directory> Directory::Open(const std::string& real_path) {
  Handle whole = OpenAtOnce(AT_FDCWD, real_path);
  if (whole.valid()) return Directory(std::move(whole));
  ASSIGN_OR_RETURN(Handle root,
                   Handle::Adopt(open("/", O_PATH | O_CLOEXEC), "open /"));
  return OpenNameByName(std::move(root), real_path);
}

absl::StatusOr<Directory> Directory::OpenBeneath(
    const std::string& path) const {
  Handle whole = OpenAtOnce(handle_.get(), path);
  if (whole.valid()) return Directory(std::move(whole));
  ASSIGN_OR_RETURN(Handle own, Handle::Duplicate(handle_.get()));
  return OpenNameByName(std::move(own), path);
}

std::string Directory::HostPath() const {
  std::string path = bailiff::ReadLink(ProcPath(handle_)).value_or("");
  const absl::StatusOr<FileInfo> there = StatNoFollow(path);
  const absl::StatusOr<FileInfo> own = Stat(handle_);
  return there.ok() && own.ok() && there->id == own->id ? path : "";
}

absl::StatusOr<Directory::Entry> Directory::Inspect(
    const std::string& name) const {
  ASSIGN_OR_RETURN(const struct stat info, StatAt(handle_, name));
  return Entry{name, ToMetadata(info)};
}

absl::StatusOr<Owner> Directory::OwnerOf(const std::string& name) const {
  ASSIGN_OR_RETURN(const struct stat info, StatAt(handle_, name));
  return Owner{absl::StrCat(info.st_uid), absl::StrCat(info.st_gid)};
}

absl::StatusOr<std::string> Directory::ReadLink(const std::string& name) const {
  RETURN_IF_ERROR(CheckName(name));
  char text[PATH_MAX];
  const ssize_t size =
      readlinkat(handle_.get(), name.c_str(), text, sizeof text);
  if (size < 0 && errno == EINVAL) {
    return absl::AbortedError("it is no longer a symlink");
  }
  RETURN_IF_ERROR(Checked(size));
  return std::string(text, size);
}

absl::StatusOr<Handle> Directory::OpenForListing() const {
  return OpenAt(handle_, ".", O_RDONLY | O_DIRECTORY);
}

absl::StatusOr<std::vector<ListedEntry>> Directory::List(size_t most) const {
  ASSIGN_OR_RETURN(const Handle folder, OpenForListing());
  return ReadEntries(folder, most);
}

absl::Status Directory::CheckWritable(const std::string& name) const {
  RETURN_IF_ERROR(CheckName(name));
  // Before 2.33, glibc's own guesses from the mode, and overlooks ACLs.
  return Checked(syscall(SYS_faccessat2, handle_.get(), name.c_str(), W_OK,
                         AT_EACCESS | AT_SYMLINK_NOFOLLOW));
}

absl::StatusOr<Directory> Directory::OpenDirectory(
    const std::string& name) const {
  ASSIGN_OR_RETURN(Handle child, OpenAt(handle_, name, O_PATH | O_DIRECTORY));
  return Directory(std::move(child));
}

absl::StatusOr<File> Directory::OpenFile(const std::string& name, Access access,
                                         Metadata* found) const {
  const int flags = (access == Access::kRead ? O_RDONLY : O_RDWR) |
                    (access == Access::kAppend ? O_APPEND : 0);
  ASSIGN_OR_RETURN(Handle handle,
                   OpenAt(handle_, name, flags | O_NONBLOCK | O_NOCTTY));
  File file(std::move(handle));
  ASSIGN_OR_RETURN(const Metadata metadata, file.Inspect());
  if (metadata.type != FileType::kRegular) return NotARegularFile();
  if (found != nullptr) *found = metadata;
  return file;
}

absl::Status Directory::MakeDirectory(const std::string& name,
                                      uint32_t mode) const {
  RETURN_IF_ERROR(CheckName(name));
  return Checked(mkdirat(handle_.get(), name.c_str(), mode));
}

absl::Status Directory::MakePrivateDirectory(const std::string& name) const {
  return MakeDirectory(name, 0700);
}

absl::StatusOr<File> Directory::MakeFile(const std::string& name,
                                         uint32_t mode) const {
  ASSIGN_OR_RETURN(Handle handle,
                   OpenAt(handle_, name, O_RDWR | O_CREAT | O_EXCL, mode));
  return File(std::move(handle));
}

absl::Status Directory::MakeSymlink(const std::string& name,
                                    const std::string& text) const {
  RETURN_IF_ERROR(CheckName(name));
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
      OpenAt(handle_, ".", O_RDWR | O_TMPFILE, mode);
  if (!handle.ok()) return std::nullopt;
  return File(*std::move(handle));
}

absl::Status Directory::GiveName(const File& unnamed,
                                 const std::string& name) const {
  RETURN_IF_ERROR(CheckName(name));
  return Checked(linkat(AT_FDCWD, ProcPath(unnamed.handle()).c_str(),
                        handle_.get(), name.c_str(), AT_SYMLINK_FOLLOW));
}

absl::Status Directory::Rename(const std::string& name, const Directory& to,
                               const std::string& new_name,
                               Overwrite overwrite) const {
  RETURN_IF_ERROR(CheckName(name));
  RETURN_IF_ERROR(CheckName(new_name));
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
  RETURN_IF_ERROR(CheckName(name));
  return Checked(unlinkat(handle_.get(), name.c_str(),
                          type == FileType::kDirectory ? AT_REMOVEDIR : 0));
}

absl::Status Directory::SetMode(uint32_t mode) const {
  return CheckedModeChange(chmod(ProcPath(handle_).c_str(), mode));
}

absl::Status Directory::ChangeMode(const std::string& name,
                                   uint32_t mode) const {
  // chmod would follow a symlink, so the entry is held first.
  ASSIGN_OR_RETURN(const Handle entry, name == "."
                                           ? Handle::Duplicate(handle_.get())
                                           : OpenAt(handle_, name, O_PATH));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(entry));
  if (info.type == FileType::kDirectory) mode |= info.permissions & 06000;
  if (info.type == FileType::kSymlink || info.permissions == mode) {
    return absl::OkStatus();
  }
  return Checked(chmod(ProcPath(entry).c_str(), mode));
}

absl::Status Directory::SetTimes(const std::string& name,
                                 const Metadata& like) const {
  RETURN_IF_ERROR(CheckName(name));
  return Checked(utimensat(handle_.get(), name.c_str(), TimesOf(like).data(),
                           AT_SYMLINK_NOFOLLOW));
}

absl::Status Directory::Sync() const {
  const absl::StatusOr<Handle> folder = OpenForListing();
  // A folder that can be written and not read cannot be synced, and nor can one
  // on some file systems.
  if (absl::IsPermissionDenied(folder.status())) return absl::OkStatus();
  RETURN_IF_ERROR(folder.status());
  if (fsync(folder->get()) == 0 || errno == EINVAL) return absl::OkStatus();
  return LastError();
}

absl::Status Directory::SyncFileSystem() const {
  ASSIGN_OR_RETURN(const Handle folder, OpenForListing());
  return Checked(syncfs(folder.get()));
}

}  // namespace bailiff::fs
