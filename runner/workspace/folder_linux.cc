#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/folder.h"

namespace bailiff::workspace {
namespace {

constexpr int kDeepestCopy = 64;

// NFS, SMB, CIFS, SMB2, 9P, Ceph, AFS, VirtualBox, Lustre, and FUSE, which
// takes in virtiofs and sshfs.
constexpr uint32_t kSharedFileSystems[] = {
    0x6969,     0x517B,     0xFF534D42, 0xFE534D42, 0x01021997,
    0x00C36400, 0x5346414F, 0x786F4256, 0x0BD00BD0, 0x65735546};

FileType TypeOfEntry(int folder, const dirent64& entry) {
  mode_t mode = DTTOIF(entry.d_type);
  if (struct stat info{};
      entry.d_type == DT_UNKNOWN &&
      fstatat(folder, entry.d_name, &info, AT_SYMLINK_NOFOLLOW) == 0) {
    mode = info.st_mode;
  }
  if (S_ISREG(mode)) return FileType::kRegular;
  if (S_ISDIR(mode)) return FileType::kDirectory;
  return S_ISLNK(mode) ? FileType::kSymlink : FileType::kOther;
}

absl::StatusOr<Listing> ListAt(int from, const char* name,
                               const std::string& path) {
  const Handle folder(
      openat(from, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat info{};
  // Looking up "." shows that the folder can be entered too.
  if (!folder.valid() || fstatat(folder.get(), ".", &info, 0) < 0) {
    if (errno == ENOTDIR || errno == ELOOP || errno == ESTALE) errno = ENOENT;
    return ErrnoError("list ", path);
  }
  Listing listing{info.st_ino,
                  info.st_ctim.tv_sec * 1'000'000'000 + info.st_ctim.tv_nsec};
  alignas(dirent64) char buffer[16 << 10];
  while (true) {
    const ssize_t size =
        getdents64(folder.get(), buffer, sizeof buffer - sizeof(dirent64));
    if (size < 0) return ErrnoError("list ", path);
    if (size == 0) return listing;
    for (ssize_t at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(buffer + at);
      at += entry.d_reclen;
      const absl::string_view found = entry.d_name;
      if (found == "." || found == "..") continue;
      listing.entries.push_back(
          {std::string(found), TypeOfEntry(folder.get(), entry), entry.d_ino});
    }
  }
}

absl::Status TooLargeToCopy() {
  return absl::ResourceExhaustedError("too large to copy");
}

}  // namespace

absl::StatusOr<Listing> ListFolder(const std::string& path) {
  return ListAt(AT_FDCWD, path.c_str(), path);
}

bool CanSearch(const std::string& folder) {
  return faccessat(AT_FDCWD, folder.c_str(), R_OK | X_OK, AT_EACCESS) == 0;
}

bool CouldEnter(const std::string& folder) {
  struct stat info{};
  return lstat(folder.c_str(), &info) < 0 || info.st_uid == geteuid() ||
         faccessat(AT_FDCWD, folder.c_str(), X_OK, AT_EACCESS) == 0;
}

bool IsOnSharedFileSystem(const std::string& folder) {
  struct statfs info{};
  return statfs(folder.c_str(), &info) == 0 &&
         std::ranges::count(kSharedFileSystems,
                            static_cast<uint32_t>(info.f_type)) != 0;
}

struct Folder::Allowance {
  uint64_t bytes = uint64_t{256} << 20;
  int files = 10'000;
};

absl::Status Folder::Check(int result, absl::string_view verb,
                           const std::string& name) const {
  return CheckCall(result, verb, " ", path_, "/", name);
}

absl::StatusOr<Folder> Folder::Child(const std::string& name) const {
  Handle child(openat(handle_.get(), name.c_str(),
                      O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  RETURN_IF_ERROR(Check(child.get(), "open", name));
  return Folder(std::move(child), JoinPath(path_, name));
}

absl::StatusOr<Folder> Folder::Open(const std::string& real_path) {
  ASSIGN_OR_RETURN(Handle root,
                   Handle::Adopt(open("/", O_PATH | O_CLOEXEC), "open /"));
  Folder folder(std::move(root), "/");
  for (const absl::string_view name :
       absl::StrSplit(real_path, '/', absl::SkipEmpty())) {
    ASSIGN_OR_RETURN(folder, folder.Child(std::string(name)));
  }
  return folder;
}

absl::StatusOr<Folder> Folder::Make(absl::string_view path) const {
  ASSIGN_OR_RETURN(Handle copy, Handle::Duplicate(handle_.get()));
  Folder folder(std::move(copy), path_);
  for (const absl::string_view part :
       absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (part == ".") continue;
    const std::string name(part);
    const int made = mkdirat(folder.handle_.get(), name.c_str(), 0700);
    if (made < 0 && errno != EEXIST) return folder.Check(made, "make", name);
    ASSIGN_OR_RETURN(folder, folder.Child(name));
  }
  return folder;
}

absl::StatusOr<Listing> Folder::List() const {
  return ListAt(handle_.get(), ".", path_);
}

absl::StatusOr<uint32_t> Folder::Permissions() const {
  ASSIGN_OR_RETURN(const FileInfo info, Stat(handle_));
  return info.permissions;
}

absl::Status Folder::SetPermissions(uint32_t permissions) const {
  // fchmod takes no O_PATH descriptor, and a locked folder gives no other.
  const std::string self = absl::StrCat("/proc/self/fd/", handle_.get());
  return Check(chmod(self.c_str(), permissions), "chmod", "");
}

absl::StatusOr<Handle> Folder::CreateFile(const std::string& name,
                                          uint32_t permissions) const {
  Handle file(openat(handle_.get(), name.c_str(),
                     O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  RETURN_IF_ERROR(Check(file.get(), "create", name));
  return file;
}

absl::Status Folder::WriteFile(const std::string& name,
                               absl::string_view content,
                               uint32_t permissions) const {
  ASSIGN_OR_RETURN(const Handle file, CreateFile(name, permissions));
  return WriteAll(file.get(), content);
}

absl::Status Folder::MakeSymlink(const std::string& name,
                                 const std::string& text) const {
  return Check(symlinkat(text.c_str(), handle_.get(), name.c_str()), "create",
               name);
}

absl::Status Folder::Rename(const std::string& name,
                            const std::string& to) const {
  int result = renameat2(handle_.get(), name.c_str(), handle_.get(), to.c_str(),
                         RENAME_NOREPLACE);
  // Some file systems do not know the flag.
  if (result < 0 && errno == EINVAL) {
    result = renameat(handle_.get(), name.c_str(), handle_.get(), to.c_str());
  }
  return Check(result, "rename", name);
}

absl::Status Folder::RemoveFile(const std::string& name) const {
  return Check(unlinkat(handle_.get(), name.c_str(), 0), "remove", name);
}

absl::StatusOr<Handle> Folder::OpenLocked(const std::string& name,
                                          bool create) const {
  Handle file(openat(
      handle_.get(), name.c_str(),
      O_RDWR | O_NOFOLLOW | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600));
  RETURN_IF_ERROR(Check(file.get(), "open", name));
  if (flock(file.get(), LOCK_EX | LOCK_NB) < 0) file.Close();
  return file;
}

absl::Status Folder::CopyFile(const std::string& name, const Folder& to,
                              Allowance& left) const {
  const Handle from(openat(handle_.get(), name.c_str(),
                           O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  RETURN_IF_ERROR(Check(from.get(), "open", name));
  ASSIGN_OR_RETURN(const FileInfo info, Stat(from));
  if (info.type != FileType::kRegular || info.size > left.bytes) {
    return TooLargeToCopy();
  }
  ASSIGN_OR_RETURN(const Handle copy,
                   to.CreateFile(name, info.permissions & 0777));
  std::vector<char> buffer(size_t{64} << 10);
  while (true) {
    ASSIGN_OR_RETURN(const size_t count, ReadSome(from.get(), buffer));
    if (count == 0) return absl::OkStatus();
    if (count > left.bytes) return TooLargeToCopy();
    left.bytes -= count;
    RETURN_IF_ERROR(WriteAll(copy.get(), {buffer.data(), count}));
  }
}

absl::Status Folder::Copy(const std::string& name, const Folder& to,
                          Allowance& left, int depth) const {
  if (--left.files < 0 || depth > kDeepestCopy) return TooLargeToCopy();
  struct stat info{};
  RETURN_IF_ERROR(
      Check(fstatat(handle_.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW),
            "copy", name));
  if (S_ISREG(info.st_mode)) return CopyFile(name, to, left);
  if (S_ISLNK(info.st_mode)) {
    char text[PATH_MAX];
    const ssize_t size =
        readlinkat(handle_.get(), name.c_str(), text, sizeof text);
    RETURN_IF_ERROR(Check(static_cast<int>(size), "copy", name));
    return to.MakeSymlink(name, std::string(text, size));
  }
  ASSIGN_OR_RETURN(const Folder from, Child(name));
  ASSIGN_OR_RETURN(const Listing listing, from.List());
  ASSIGN_OR_RETURN(const Folder copy, to.Make(name));
  for (const Listing::Entry& entry : listing.entries) {
    RETURN_IF_ERROR(from.Copy(entry.name, copy, left, depth + 1));
  }
  return absl::OkStatus();
}

absl::Status Folder::RemoveAll(const std::string& name, int depth) const {
  const absl::StatusOr<Folder> folder = Child(name);
  if (!folder.ok()) return RemoveFile(name);
  if (depth > kDeepestCopy) return TooLargeToCopy();
  folder->SetPermissions(0700).IgnoreError();
  ASSIGN_OR_RETURN(const Listing listing, folder->List());
  for (const Listing::Entry& entry : listing.entries) {
    RETURN_IF_ERROR(folder->RemoveAll(entry.name, depth + 1));
  }
  return Check(unlinkat(handle_.get(), name.c_str(), AT_REMOVEDIR), "remove",
               name);
}

absl::Status Folder::MoveTo(const std::string& name, const Folder& to) const {
  if (struct stat info{}; fstatat(to.handle_.get(), name.c_str(), &info,
                                  AT_SYMLINK_NOFOLLOW) == 0) {
    return absl::AlreadyExistsError(JoinPath(to.path_, name));
  }
  const int moved =
      renameat(handle_.get(), name.c_str(), to.handle_.get(), name.c_str());
  if (moved == 0 || errno != EXDEV) return Check(moved, "move", name);
  Allowance allowance;
  if (absl::Status copied = Copy(name, to, allowance, 0); !copied.ok()) {
    to.RemoveAll(name, 0).IgnoreError();
    return copied;
  }
  return RemoveAll(name, 0);
}

}  // namespace bailiff::workspace
